#include "scheduling/task/result.hpp"

#include "scheduling/task/task_set.hpp"

namespace weft::detail {

void ResultPool::keep(void* memory) noexcept {
    free_ = new (memory) Spare{free_};
    ++spares_;
}

void ResultPool::add_spare() {
    keep(std::allocator<Result>().allocate(1));
    ++allocated_;
}

void ResultPool::shrink(std::size_t kept, std::size_t most) noexcept {
    for (; spares_ > kept && most != 0; --spares_, --allocated_, --most) {
        void* memory = std::exchange(free_, free_->next);
        std::allocator<Result>().deallocate(static_cast<Result*>(memory), 1);
    }
}

void ResultPool::recycle(Result& result) noexcept {
    result.~Result();
    keep(&result);
    if (set == nullptr) orphan();
}

void ResultPool::orphan() noexcept {
    set = nullptr;
    shrink(0);
    if (allocated_ == 0) delete this;
}

void destroy(Result& result) noexcept {
    if (result.linked()) result.pool->set->report_unread(result);
    if (result.destroy != nullptr) result.destroy(result.value);
    result.pool->recycle(result);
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
