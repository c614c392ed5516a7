#include <weft/vocabulary/combinators.hpp>

#include <algorithm>
#include <span>

namespace weft::detail {
namespace {

using Children = std::span<ChildWait* const>;

bool has_failed(const ChildWait* child) noexcept {
    return child != nullptr && child->handle.status() == Status::Failed;
}

void rethrow_first_failure(Children children) {
    const auto failed = std::ranges::find_if(children, has_failed);
    if (failed != children.end()) (*failed)->handle.value();
}

// Out of line, so that a race of plain waits does not pay for the scope.
WEFT_NOINLINE std::size_t wait_with_children(const WaitRef* waits, Children children, std::size_t needed,
                                             SourceLocation where) {
    check_stop();
    Owner scope = Owner::scope();
    const StartOptions options{std::string(this_coroutine().name())};
    for (ChildWait* child : children) {
        if (child == nullptr) continue;
        child->start(*child, scope, options, where);
        child->started = true;
        child->watch.watch(child->handle);
        if (has_failed(child) || (needed < children.size() && child->ready())) break;
    }
    rethrow_first_failure(children);

    const std::size_t last = suspend_on(waits, children.size(), needed, where);
    if (last != children.size()) rethrow_first_failure(children.subspan(last, 1));
    rethrow_first_failure(children);
    return last;
}

}  // namespace

std::size_t combine(const WaitRef* waits, ChildWait* const* children, std::size_t count, std::size_t needed,
                    SourceLocation where) {
    const Children all(children, count);
    std::size_t last = 0;
    if (std::ranges::all_of(all, [](const ChildWait* child) { return child == nullptr; })) {
        last = suspend_on(waits, count, needed, where);
    } else {
        last = wait_with_children(waits, all, needed, where);
        rethrow_first_failure(all);  // A child may fail while it is being stopped.
    }
    return last == count ? 0 : last;
}

}  // namespace weft::detail
