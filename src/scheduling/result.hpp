#pragma once

#include <weft/base/list.hpp>
#include <weft/scheduling/start.hpp>

#include <exception>
#include <string>

namespace weft::detail {

class Core;
class ResultPool;
struct Task;

// What handles point to: the part of a coroutine that outlives it. It is linked into its scheduler's list
// while it has an error that is neither read nor reported.
struct Result : ValueSlot, Link<Result> {
    Result(ResultPool& home, SourceLocation where) noexcept : pool(&home), started_at(where) {}

    std::uint32_t references = 1;  // handles, waiters, and the coroutine itself
    std::uint32_t waiters = 0;
    Status status = Status::Running;
    bool expected_failure = false;  // Its error is never reported.
    bool given_up = false;
    Task* task = nullptr;  // null once it is done
    ResultPool* pool;
    std::exception_ptr error;
    SourceLocation started_at;
    std::string name;
};

// Recycles Results, so that a start need not allocate. It lasts until its scheduler and they are all gone.
class ResultPool {
public:
    explicit ResultPool(Core& scheduler) noexcept : core(&scheduler) {}

    // There must be a spare.
    Result& make(SourceLocation where) noexcept {
        Spare* spare = free_;
        free_ = spare->next;
        --spares_;
        return *new (spare) Result(*this, where);
    }
    void recycle(Result& result) noexcept;

    void reserve(std::size_t count) {
        while (spares_ < count) add_spare();
    }
    // Frees spares, down to `kept`, but no more than `most`.
    void shrink(std::size_t kept, std::size_t most = ~std::size_t{0}) noexcept;
    [[nodiscard]] std::size_t spares() const noexcept { return spares_; }

    // The scheduler's last call.
    void orphan() noexcept;

    Core* core;

private:
    struct Spare {
        Spare* next;
    };

    void add_spare();
    void keep(void* memory) noexcept;

    Spare* free_ = nullptr;
    std::size_t spares_ = 0;
    std::size_t allocated_ = 0;
};

// Reports an unread error, and destroys the value.
void destroy(Result& result) noexcept;

inline void release(Result& result) noexcept {
    if (--result.references == 0) destroy(result);
}

}  // namespace weft::detail
