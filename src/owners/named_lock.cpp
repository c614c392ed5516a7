#include "owners/owner_group.hpp"
#include "scheduling/task/access.hpp"

#include <weft/vocabulary/combinators.hpp>

namespace weft::detail {
namespace {

NamedLock& lock_named(const std::string& id) {
    auto& locks = as_owner(*this_thread().running->group).names().locks;
    NamedLock& lock = locks[id];
    lock.locks = &locks;
    return lock;
}

}  // namespace

void check(const LockOptions& options) {
    if (!(options.wait_seconds >= 0)) {
        throw std::invalid_argument("weft: wait_seconds for lock '" + options.id + "' must be 0 or more.");
    }
}

LockTicket::LockTicket(const LockOptions& options)
    : options_(options), lock_(lock_named(options.id)), claim_(lock_.permit) {
    ++lock_.tickets;
    attach();
}

void LockTicket::acquire() {
    if (claim_.ready()) return;
    if (options_.replace) {
        claim_.jump_queue();
        Coroutine<>(static_cast<OwnClaim*>(lock_.permit.first_served())->coroutine).stop();
        // With no time to queue, it still waits for the holder that it has stopped.
        if (options_.wait_seconds == 0) return yield_(claim_);
    } else if (options_.wait_seconds == 0) {
        Access::result(claim_.coroutine)->expected_failure = true;
        throw LockBusy("weft: lock '" + options_.id + "' is held by another coroutine.");
    }

    if (!with_timeout(options_.wait_seconds, claim_) && !claim_.ready()) {
        throw LockTimeout("weft: lock '" + options_.id + "' did not come free in " +
                          std::to_string(options_.wait_seconds) + " s. Raise wait_seconds, or use replace.");
    }
}

void LockTicket::leave() noexcept {
    claim_.give_back();
    claim_.coroutine = {};
    if (--lock_.tickets == 0) lock_.locks->erase(lock_.locks->find(options_.id));
}

}  // namespace weft::detail
