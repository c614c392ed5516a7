// Locks exclude and are fair, and each item that is sent reaches one receiver or stays in its channel.

#include "model/library_run.hpp"

#include <mutex>

namespace weft::model {

// One coroutine's wait for a lock or a permit, and its time with it.
class LibraryRun::Turn {
public:
    Turn(LibraryRun& run, Queue& queue, bool wants_only_this, std::size_t may_be_passed)
        : run_(run),
          queue_(queue),
          place_(queue.places.insert(queue.places.end(), {wants_only_this, may_be_passed})) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        if (!has_it_) queue_.places.erase(place_);
    }

    // Fairness: if nothing is paused, a waiter sees only so many later arrivals go first.
    void begin() {
        for (auto earlier = queue_.places.begin(); earlier != place_; ++earlier) {
            const bool is_owed =
                earlier->wants_only_this && run_.pauses_ == 0 && !run_.uses_other_stacks_ && !run_.skipped_;
            if (is_owed && !waits_are_cut_short())
                run_.require(earlier->may_be_passed-- != 0, "a waiter was starved");
        }
        queue_.places.erase(place_);
        has_it_ = true;
        on_credit_ = waits_are_cut_short();
        if (!on_credit_) run_.require(--queue_.permits >= 0, "too many held a lock at once");
    }
    void end() noexcept { queue_.permits += on_credit_ ? 0 : 1; }

private:
    LibraryRun& run_;
    Queue& queue_;
    std::list<Queue::Place>::iterator place_;
    bool has_it_ = false;
    bool on_credit_ = false;
};

void LibraryRun::lock(const Statement& statement, Owner* scope) {
    check_stop();
    const unsigned first = statement.op == Op::Acquire ? 2 : statement.a;
    const bool both = statement.op == Op::LockBoth;
    // A mutex's waiter, and each that is ahead of it, is overtaken at most once. A semaphore's permit that
    // has been granted may be used after later ones.
    Turn turn(*this, queues_[first], !both, first == 2 ? 1000 : queues_[first].places.size() + 1);
    std::optional<Turn> second;
    if (both) {
        second.emplace(*this, queues_[1 - first], false, 0);
        std::lock(mutexes_[first], mutexes_[1 - first]);
        second->begin();
    } else {
        first == 2 ? semaphore_.acquire() : mutexes_[first].lock();
    }
    turn.begin();
    const Object release(*this, [&] {
        turn.end();
        first == 2 ? semaphore_.release() : mutexes_[first].unlock();
        if (!both) return;
        second->end();
        mutexes_[1 - first].unlock();
    });
    run(statement.body, scope);
}

void LibraryRun::send(unsigned channel) {
    const std::size_t item = items_.size();
    items_.push_back(Item::Unsent);
    const auto sender = senders_[channel].insert(senders_[channel].end(), this_coroutine());
    const Object forget(*this, [&] { senders_[channel].erase(sender); });
    try {
        channels_[channel].send(static_cast<int>(item));
    } catch (...) {
        require(items_[item] == Item::Unsent, "an item was received, though its send threw");
        throw;
    }
    if (items_[item] == Item::Unsent) items_[item] = Item::Sent;
}

std::optional<int> LibraryRun::take(unsigned channel) {
    ++receivers_;
    const std::optional<int> item = channels_[channel].receive();
    if (item) items_[static_cast<std::size_t>(*item)] = Item::Taken;
    return item;
}

void LibraryRun::deliver(const std::optional<int>& item) {
    if (!item) return;
    Item& state = items_[static_cast<std::size_t>(*item)];
    require(std::exchange(state, Item::Delivered) != Item::Delivered, "an item was received twice");
}

void LibraryRun::try_receive(unsigned channel) {
    const bool has_one_ready = receivers_++ == 0 && pauses_ == 0 && !senders_[channel].empty() &&
                               !(in_coroutine() && senders_[channel].front() == this_coroutine());
    const std::optional<int> item = channels_[channel].try_receive();
    require(item || !has_one_ready, "try_receive() gave nothing, with a sender waiting");
    deliver(item);
}

// An item that a child has taken must come out of every call around it.
void LibraryRun::receive(const Statement& statement) {
    const auto from = [this](unsigned channel) { return [this, channel] { return take(channel); }; };
    std::array<std::optional<int>, 2> items;
    const auto into = [&](unsigned place, unsigned channel) {
        return [&, place, channel] { items[place] = take(channel); };
    };
    switch (statement.b) {
        case 0: return deliver(take(statement.a));
        case 1: return deliver(items[race(into(0, statement.a), into(1, 1 - statement.a))]);
        case 2: {
            const auto inner = [&] {
                return with_timeout(time_unit, from(statement.a)).value_or(std::nullopt);
            };
            return deliver(with_timeout(time_unit, inner).value_or(std::nullopt));
        }
        default: return deliver(items[race(into(0, statement.a), script(statement.body))]);
    }
}

void LibraryRun::check_at_end() {
    lifetimes_ = nullptr;
    for (Channel<int>& channel : channels_) {
        while (const std::optional<int> item = channel.try_receive()) deliver(item);
    }
    for (const Item item : items_)
        require(item == Item::Unsent || item == Item::Delivered, "an item was lost");
    require(!mutexes_[0].is_locked() && !mutexes_[1].is_locked(), "a mutex stayed locked");
    require(semaphore_.available() == 2, "a permit was lost or made");
}

void LibraryRun::run_synchronisation(const Statement& statement, Owner* scope) {
    switch (statement.op) {
        case Op::StartElsewhere:
            uses_other_stacks_ = true;
            if (!ending_) handles_[statement.a] = schedulers_[1]->start_coroutine(script(statement.body));
            return;
        case Op::TickElsewhere: {
            if (ending_) return;
            uses_other_stacks_ = true;
            const Object back(*this,
                              [this, before = std::exchange(elsewhere_, true)] { elsewhere_ = before; });
            return schedulers_[1]->tick(time_unit);
        }
        case Op::Crawl: return Scheduler::current().set_time_scale(0x1p-22);
        case Op::Contend: {
            most_alive_ = ~std::size_t{0};
            Statement turn;
            turn.op = Op::LockBoth;
            turn.body.emplace_back().op = Op::Frames;
            const Block turns(3, turn);
            return when_all(script(turns), script(turns), script(statement.body));
        }
        case Op::Lock:
        case Op::LockBoth:
        case Op::Acquire: return lock(statement, scope);
        case Op::Send: return send(statement.a);
        case Op::TryReceive: return try_receive(statement.a);
        case Op::Receive: most_alive_ = ~std::size_t{0}; return receive(statement);
        case Op::InGenerator: {
            uses_other_stacks_ = true;
            const auto body = [&](Generator<const Statement*>::Yield& yield) {
                const Object held(*this, [] {});
                for (const Statement& inner : statement.body) {
                    run(inner, scope);
                    yield(&inner);
                }
            };
            const Statement* expected = statement.body.data();
            for (const Statement* done : Generator<const Statement*>(body, stack_size)) {
                require(done == expected++, "a generator gave the wrong element");
            }
            return;
        }
        default: return run_lifetimes(statement, scope);
    }
}

}  // namespace weft::model
