#pragma once

#include <weft/scheduling/guards.hpp>
#include <weft/vocabulary/permits.hpp>

#include <string>

namespace weft {

/// Options for `Owner::start_locked()`.
struct LockOptions {
    std::string id{};          ///< Coroutines with the same id on one owner run one at a time.
    double wait_seconds = 10;  ///< The most game time to spend in the queue. With 0, do not queue.
    bool replace = false;      ///< Stop the holder, and go next.
};

/// With `wait_seconds` 0, the lock was held. It is never reported to `on_error`.
class LockBusy : public Error {
public:
    using Error::Error;
};

/// `wait_seconds` passed in the queue for a lock.
class LockTimeout : public Error {
public:
    using Error::Error;
};

namespace detail {

struct NamedLock;

// Throws std::invalid_argument for options that make no sense.
void check(const LockOptions& options);

// The calling coroutine's place in one of its owner's locks.
class LockTicket final : Holding {
public:
    explicit LockTicket(const LockOptions& options);
    LockTicket(const LockTicket&) = delete;
    LockTicket& operator=(const LockTicket&) = delete;
    ~LockTicket() { leave(); }

    void acquire();

private:
    void on_given_up() noexcept override { leave(); }
    void leave() noexcept;

    const LockOptions& options_;
    NamedLock& lock_;
    // Every claim to a named lock is one of these.
    struct OwnClaim : Claim {
        using Claim::Claim;
        Coroutine<> coroutine = this_coroutine();
    } claim_;
};

}  // namespace detail
}  // namespace weft
