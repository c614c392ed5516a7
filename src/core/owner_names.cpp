// What an owner knows by name: locks, and scripts to start and stop.

#include "core/current.hpp"

#include <weft/combinators.hpp>

namespace weft {
namespace detail {
namespace {

// Adds one, made from `arguments`, if there is none.
template <class T>
T& entry_named(ByName<T>& all, std::string_view name, auto... arguments) {
    const auto found = all.find(name);
    return (found != all.end() ? found
                               : all.try_emplace(NameKey(name, all.get_allocator()), arguments...).first)
        ->second;
}

NamedLock& lock_named(std::string_view id) {
    auto& locks = this_thread().running->owner->names().locks;
    NamedLock& lock = entry_named(locks, id);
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
        Coroutine<>(static_cast<OwnClaim*>(lock_.permit.served().first())->coroutine).stop();
        // With no time to queue, it still waits for the holder that it has stopped.
        if (options_.wait_seconds == 0) return yield_(claim_);
    } else if (options_.wait_seconds == 0) {
        Result::of(claim_.coroutine)->expected_failure = true;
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
    if (--lock_.tickets == 0) lock_.locks->erase(lock_.locks->find(std::string_view(options_.id)));
}

namespace {

// An owner with more coroutines than this keeps an index of their names.
constexpr std::size_t most_searched = 16;

// The ids, oldest first, of those that had this name when they were listed.
Vector<std::uint64_t>* listed_ids(OwnerState& owner, std::string_view name) {
    OwnerNames& names = owner.names();
    if (names.id_count > 2 * owner.task_count) {
        names.ids.clear();
        names.id_count = names.newest_id = 0;
    }
    const Task* oldest_new = nullptr;
    for (const Task* task = owner.tasks.last(); task != nullptr && task->id > names.newest_id;) {
        oldest_new = std::exchange(task, owner.tasks.before(*task));
    }
    for (const Task* task = oldest_new; task != nullptr; task = owner.tasks.after(*task)) {
        if (!task->result->name.empty())
            entry_named(names.ids, task->result->name, heap_of(owner)).push_back(task->id);
        ++names.id_count;
        names.newest_id = task->id;
    }
    const auto found = names.ids.find(name);
    return found != names.ids.end() ? &found->second : nullptr;
}

Vector<Coroutine<>> coroutines_named(OwnerState& owner, std::string_view name) {
    Vector<Coroutine<>> named(heap_of(owner));
    if (owner.task_count <= most_searched) {
        for (const Task& task : owner.tasks) {
            if (task.result->name == name) named.push_back(task.result->handle());
        }
    } else if (Vector<std::uint64_t>* ids = listed_ids(owner, name)) {
        for (const std::uint64_t id : *ids) {
            if (const Task* task = owner.core->find(id)) named.push_back(task->result->handle());
        }
        ids->resize(named.size());
        std::ranges::transform(named, ids->begin(), &Coroutine<>::id);
    }
    return named;
}

}  // namespace

void refuse_argument_count(std::string_view name, std::size_t wanted, std::size_t given) {
    throw UsageError("weft: coroutine '" + std::string(name) + "' takes " + std::to_string(wanted) +
                     " arguments, and was started with " + std::to_string(given) + ".");
}

void refuse_argument_type(std::string_view name, std::size_t index) {
    throw UsageError(
        "weft: argument " + std::to_string(index + 1) + " for coroutine '" + std::string(name) +
        "' has the wrong type. Starting by name converts nothing but a string literal or a std::ref.");
}

}  // namespace detail

void Owner::add_named(std::string_view name, detail::NamedScript::Shared script) {
    detail::entry_named(checked_state().names().scripts, name) = std::move(script);
}

WEFT_NOINLINE Coroutine<> Owner::start_named(std::string_view name, const detail::NamedArgument* arguments,
                                             std::size_t count) {
    detail::OwnerState& owner = checked_state();
    const auto found = owner.names().scripts.find(name);
    if (found == owner.names().scripts.end()) {
        throw UsageError("weft: this owner has no coroutine named '" + std::string(name) +
                         "'. Add it with register_coroutine().");
    }
    const detail::NamedScript::Shared script = found->second;  // The coroutine may replace it.
    Coroutine<> started = script->start(script, owner, name, arguments, count);
    if (detail::Task* task = detail::task_of(started)) task->started_from = WEFT_RETURN_ADDRESS();
    return started;
}

bool Owner::stop_coroutine(std::string_view name) {
    if (state_ == nullptr || name.empty()) return false;
    const detail::Vector<Coroutine<>> named = detail::coroutines_named(checked_state(), name);
    for (const Coroutine<>& coroutine : named) coroutine.stop();
    return !named.empty();
}

}  // namespace weft
