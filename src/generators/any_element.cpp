// For a Generator<std::any>, and for elements that are missing.

#include <weft/base/process.hpp>
#include <weft/vocabulary/generator.hpp>

namespace weft::detail {

void note_seen_type(SeenType*& newest, SeenType& type) noexcept {
    const std::scoped_lock lock(process_mutex(Shared::Small));
    if (!std::exchange(type.listed, true)) type.older = std::exchange(newest, &type);
}

bool wait_if_seen(SeenType* const& newest, void* any, SourceLocation where) {
    std::unique_lock lock(process_mutex(Shared::Small));
    const SeenType* type = newest;
    lock.unlock();
    while (type != nullptr && !type->waiter(any, where)) type = type->older;
    return type != nullptr;
}

void refuse_missing_element() {
    throw UsageError(
        "weft: a Generator has no current element. Call move_next(), and check that it gives true.");
}

void refuse_unknown_element() {
    throw UsageError(
        "weft: a Generator run as a script yielded a std::any of a type that weft cannot see, so it may be a "
        "wait. "
        "Yield the value itself, or store it as a WaitUntil<>, WaitWhile<> or Coroutine<>.");
}

}  // namespace weft::detail
