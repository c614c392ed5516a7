#pragma once

#include "core/tweens.hpp"

#include <array>

namespace weft::detail {

class Core;
class ResultPool;

// What handles point to: the part of a coroutine that outlives it. It is linked into its scheduler's list
// while it has an error that is neither read nor reported.
struct Result : ValueSlot, Link<Result>, OnHeap {
    Result(ResultPool& home, Heap* heap) noexcept : pool(&home), name(heap), owner_name(heap) {}

    static Result* of(const Coroutine<>& handle) noexcept { return handle.result_; }
    // `handle` must be empty.
    void give_to(Coroutine<>& handle) noexcept {
        handle.result_ = this;
        ++references;
    }
    Coroutine<> handle() noexcept {
        Coroutine<> made;
        give_to(made);
        return made;
    }

    std::uint32_t references = 1;  // handles, waiters, and the coroutine itself
    std::uint32_t waiters = 0;
    Status status = Status::Running;
    bool expected_failure = false;  // Its error is never reported.
    bool has_leftover = false;
    std::uint32_t ended_in = 0;  // Core::stamp()
    Task* task = nullptr;        // null once it is done
    ResultPool* pool;
    SourceLocation started_at;
    std::exception_ptr error;
    String name;
    String owner_name;               // set only if it has failed
    std::array<char, 48> file_copy;  // See copy_file_name().
    LastLeftover left;               // set only if `has_leftover`
};

// Null if the coroutine is done.
inline Task* task_of(const Coroutine<>& handle) noexcept {
    const Result* result = Result::of(handle);
    return result != nullptr ? result->task : nullptr;
}

// Recycles Results, so that a start need not allocate. It lasts until its scheduler and they are all gone.
class ResultPool : public OnHeap {
public:
    ResultPool(Core& scheduler, Heap* its_heap) noexcept : core(&scheduler), heap(its_heap) {}

    // The one that take() will give. There must be a spare.
    [[nodiscard]] Result& next() const noexcept { return *free_; }
    Result& take(SourceLocation where) noexcept {
        Result& result = *free_;
        free_ = static_cast<Result*>(std::exchange(result.value, nullptr));
        --spares_;
        result.begun = result.deferred = false;
        result.references = 1;
        result.status = Status::Running;
        result.has_leftover = false;
        result.started_at = where;
        return result;
    }
    // The fields that take() does not set must be as in a new Result.
    void keep(Result& result) noexcept {
        result.value = std::exchange(free_, &result);
        ++spares_;
        if (core == nullptr) orphan();
    }

    void reserve(std::size_t count) {
        while (spares_ < count) add_spare();
    }
    // Frees spares, down to `kept`, but no more than `most`.
    void shrink(std::size_t kept, std::size_t most = ~std::size_t{0}) noexcept;
    [[nodiscard]] std::size_t spares() const noexcept { return spares_; }

    // For the scheduler's destructor. The pool deletes itself once the last Result is back.
    void orphan() noexcept;

    Core* core;  // null once the scheduler is gone
    Heap* const heap;

private:
    void add_spare();

    Result* free_ = nullptr;  // Each spare's `value` is the next.
    std::size_t spares_ = 0;
    std::size_t allocated_ = 0;
};

// Reports an unread error, and destroys the value.
void destroy(Result& result) noexcept;

inline void release(Result& result) noexcept {
    if (--result.references == 0) destroy(result);
}

// "coroutine 'name'", or its place if it has none.
std::string label(const Result& result);

// Keeps the end of the name of the file that it was started in, which may be in a plug-in that is unloaded
// before label() is called.
void copy_file_name(Result& result) noexcept;

}  // namespace weft::detail
