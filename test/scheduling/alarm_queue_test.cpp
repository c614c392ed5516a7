#include "core/alarms.hpp"
#include "core/ready_list.hpp"

#include <boost/test/unit_test.hpp>

#include <deque>
#include <map>
#include <random>
#include <utility>

using namespace weft::detail;

BOOST_AUTO_TEST_SUITE(alarm_queue)

// A queue, and a sorted map of what it should hold.
class CheckedQueue {
public:
    void add(std::uint64_t key) {
        Registration& wait = waits_.emplace_back();
        wait.task = static_cast<Task*>(&ReadyList::gap);  // Its stack is prefetched.
        table_.reserve(waits_.size());
        if (table_.full()) table_.add_slot();
        table_.take_slot(wait);
        wait.ticket = table_.new_ticket();
        queue_.add(wait, key);
        pending_[{key, wait.ticket}] = &wait;
    }

    void cancel_first_from(std::uint64_t key) {
        for (Alarms* alarms : {&pending_, &due_}) {
            const auto found = alarms->lower_bound({key, 0});
            if (found == alarms->end()) continue;
            drop(*found->second);
            alarms->erase(found);
        }
    }

    void move_first_from(std::uint64_t key, std::uint64_t to) {
        const auto found = pending_.lower_bound({key, 0});
        if (found == pending_.end()) return;
        Registration* wait = found->second;
        pending_.erase(found);
        queue_.change_key(*wait, to);
        pending_[{to, wait->ticket}] = wait;
    }

    void collect(std::uint64_t key) {
        queue_.collect(key);
        while (!pending_.empty() && pending_.begin()->first.first <= key) {
            due_.insert(pending_.extract(pending_.begin()));
        }
    }

    // Returns how many were due.
    std::size_t hand_out() {
        std::vector<std::uint64_t> tickets;
        while (queue_.has_due()) {
            const Registration* wait = queue_.take_next();
            if (wait == nullptr) continue;
            tickets.push_back(wait->ticket);
            table_.free_slot(*wait);
        }
        std::vector<std::uint64_t> expected;
        for (const auto& [order, wait] : std::exchange(due_, {})) expected.push_back(order.second);
        BOOST_TEST_REQUIRE((tickets == expected));
        BOOST_TEST_REQUIRE(queue_.empty() == pending_.empty());
        return tickets.size();
    }

private:
    using Alarms = std::map<std::pair<std::uint64_t, std::uint64_t>, Registration*>;

    void drop(const Registration& wait) {
        queue_.cancel(table_[(wait).slot]);
        table_.free_slot(wait);
    }

    WaitTable table_{nullptr};
    AlarmQueue queue_{table_};
    std::deque<Registration> waits_;
    Alarms pending_;
    Alarms due_;
};

BOOST_AUTO_TEST_CASE(alarms_come_by_key_and_then_by_age_at_every_scale) {
    std::mt19937_64 random(11);
    for (unsigned bits = 0; bits <= 50; ++bits) {
        const auto up_to = [&](unsigned more) { return random() % (std::uint64_t{1} << (bits + more)); };
        CheckedQueue queue;
        std::uint64_t now = up_to(8);
        std::size_t handed_out = 0;
        for (int frame = 0; frame < 40; ++frame) {
            const std::uint64_t count = random() % (frame % 8 == 0 ? 1000 : 20);
            for (std::uint64_t index = 0; index < count; ++index) {
                queue.add(index % 16 == 15 ? now / 2 : now + up_to(frame % 4));
            }
            for (std::uint64_t left = random() % (count + 1); left != 0; --left) {
                queue.cancel_first_from(now + up_to(2));
                const std::uint64_t from = now + up_to(2);
                queue.move_first_from(from, now + up_to(2));
            }
            now += up_to(1);
            queue.collect(now);
            if (random() % 4 != 0) handed_out += queue.hand_out();  // A host may leave a phase out.
        }
        queue.collect(now + (std::uint64_t{8} << bits));
        BOOST_TEST(handed_out + queue.hand_out() > 100U);
    }
}

BOOST_AUTO_TEST_SUITE_END()
