#include "scheduling/task/result.hpp"

#include "scheduling/task/task_set.hpp"

namespace weft::detail {

void ResultPool::add_spare() {
    keep(*new Result(*this));
    ++allocated_;
}

void ResultPool::shrink(std::size_t kept, std::size_t most) noexcept {
    for (; spares_ > kept && most != 0; --spares_, --allocated_, --most) {
        delete std::exchange(free_, static_cast<Result*>(free_->value));
    }
}

void ResultPool::orphan() noexcept {
    set = nullptr;
    shrink(0);
    if (allocated_ == 0) delete this;
}

WEFT_NOINLINE static void clear_and_keep(Result& result) noexcept {
    ResultPool& pool = *result.pool;
    if (result.linked()) pool.set->report_unread(result);
    if (result.destroy != nullptr) result.destroy(result.value);
    result.~Result();
    pool.keep(*new (&result) Result(pool));
}

void destroy(Result& result) noexcept {
    const bool is_bare = result.error == nullptr && result.destroy == nullptr && result.name.empty() &&
                         !result.expected_failure && !result.given_up;
    is_bare ? result.pool->keep(result) : clear_and_keep(result);
}

std::string label(const Result& result) {
    if (!result.name.empty()) return "coroutine '" + result.name + "'";
    if (result.started_at.file == nullptr) return "an unnamed coroutine";
    return std::string("the coroutine started at ") + result.started_at.file + ":" +
           std::to_string(result.started_at.line);
}

void copy_file_name(Result& result) noexcept {
    if (result.started_at.file == nullptr || !result.name.empty()) return;
    const std::string_view file = result.started_at.file;
    const std::size_t kept = std::min(file.size(), result.file_copy.size() - 1);
    result.file_copy[file.copy(result.file_copy.data(), kept, file.size() - kept)] = '\0';
    result.started_at.file = result.file_copy.data();
}

}  // namespace weft::detail
