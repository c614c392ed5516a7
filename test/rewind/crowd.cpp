// Scripts that keep their state in every kind of place, and fold all of it into a checksum.

#include "rewind/types.hpp"

#include <weft/simulation.hpp>

#include <iostream>
#include <map>
#include <mutex>
#include <regex>
#include <sstream>

namespace weft::test {
namespace {

std::vector<std::string> global_names{"made before the game was, and too long to be a small string"};
Event global_event;

class Crowd {
public:
    static SchedulerOptions scheduler_options() { return {.stack_size = std::size_t{128} * 1024}; }

    explicit Crowd(Scheduler& scheduler) : scheduler_(scheduler) {
        for (int count = 0; count < 40; ++count) replace(static_cast<unsigned>(count));
        start_coroutine([this] {
            for (const std::string& letter : mail_) did(Mail, letter), yield_();
        });
    }

    void apply(const Input& input) {
        dice_ = scramble(dice_ + input.number);
        if (roll(2) == 0) global_event.pulse();
        if (roll(2) == 0) news_.emit(text());
        if (roll(4) == 0) replace(roll(40));
        if (roll(4) == 0) people_[roll(40)]->set_time_scale(0.5 * (1 + roll(4)));
        if (roll(8) == 0) pause_ = people_[roll(40)]->hold();
        if (!sleepers_.empty()) sleepers_[roll(sleepers_.size())]->append("written to from outside");
        // More than a mapping holds, so that some are made, and later given back.
        for (unsigned left = roll(150) == 0 ? 200 : 0; left != 0; --left) {
            start_coroutine([this, kept = text()] { yield_(0.1), did(Sleep, kept); });
        }
    }

    void view(View& view) const { view = {checksum_, scheduler_.coroutine_count(), done_}; }

private:
    struct Farewell {
        ~Farewell() {
            const Shield shield;
            yield_(1 + crowd.roll(3));
            if (std::uncaught_exceptions() != 0) crowd.did(Unwind, words);
        }

        Crowd& crowd;
        std::string words;
    };

    unsigned roll(std::size_t sides) { return static_cast<unsigned>((dice_ = scramble(dice_)) % sides); }
    std::string text() { return std::string(1 + roll(70), static_cast<char>('a' + roll(26))); }
    void did(Deed deed, const std::string& proof) {
        ++done_[deed];
        checksum_ = scramble(checksum_ + std::hash<std::string>()(proof) + deed + frame());
        if (roll(16) == 0) emit(Effect{frame(), checksum_});
    }

    void replace(unsigned index) {
        people_[index] = std::make_unique<Owner>();
        const std::size_t size = std::size_t{64} * 1024 * (1 + roll(3));
        people_[index]->start_coroutine({.name = text(), .stack_size = size}, [this] {
            std::map<unsigned, std::string> memory;
            for (;;) {
                const auto deed = static_cast<Deed>(roll(Deeds));
                std::string& remembered = memory[roll(6)];
                remembered = act(deed, remembered.substr(0, 30) + text());
                did(deed == Unwind ? Sleep : deed, remembered);
            }
        });
    }

    std::string act(Deed deed, std::string words) {
        switch (deed) {
            case Sleep: return sleep(words);
            case Tween: {
                double value = roll(9);
                tween(value, 100, 0.02 * roll(9));
                return std::to_string(value + game_time());
            }
            case Race: return std::to_string(race(global_event, [&] { words += text(), yield_(2); })) + words;
            case Mail: return with_timeout(0.1, [&] { mail_.send(words); }), words;
            case Lock: {
                const std::scoped_lock lock(mutex_);
                return yield_(), words;
            }
            case Generate: return generate(words);
            case Catch: return wait_in_handlers(words);
            case Unwind:
                return with_timeout(0.03,
                                    [&] {
                                        const Farewell last{*this, words};
                                        yield_(9.0);
                                    }),
                       words;
            case Deep: return descend(roll(30), words);
            case Skip: {
                const auto scene =
                    start_coroutine([words] { return yield_(3.0), words + std::to_string(game_time()); });
                scene.skip();
                return yield_(), scene.join();
            }
            case Statics: return use_statics(words);
            default: return with_timeout(0.1, news_).value_or(words);
        }
    }

    std::string sleep(std::string words) {
        sleepers_.push_back(&words);
        const auto forget = [this](std::string* own) { std::erase(sleepers_, own); };
        const std::unique_ptr<std::string, decltype(forget)> listed(&words, forget);
        yield_(0.02 * roll(12));
        if (roll(40) == 0) start_coroutine([words] { throw std::runtime_error(words); });
        return words + ".";
    }

    std::string generate(std::string words) {
        Generator<std::string> outer([&](auto& yield) {
            Generator<std::vector<unsigned>> inner(
                [&](auto& yield_list) {
                    for (std::vector<unsigned> list;; yield_()) list.push_back(roll(99)), yield_list(list);
                },
                std::size_t{32} * 1024);
            for (const auto& list : inner) yield(descend(list.back() % 4, std::to_string(list.front())));
        });
        for (unsigned left = 1 + roll(3); left != 0 && outer.move_next(); --left)
            yield_(), words += outer.current();
        return words;
    }

    std::string wait_in_handlers(const std::string& words) {
        try {
            when_all([&] { yield_(), throw std::logic_error(words); }, WaitForSeconds<>(1));
        } catch (const std::exception& outer) {
            yield_(1 + roll(4));
            try {
                const Farewell last{*this, words};
                throw;
            } catch (const std::logic_error& again) {
                return yield_(), std::string(outer.what()) + again.what();
            }
        }
        return {};
    }

    std::string descend(unsigned depth, const std::string& words) {
        std::array<char, 300> local{};
        words.copy(local.data(), 40);
        const std::string below = depth == 0 ? (yield_(), text()) : descend(depth - 1, text());
        return std::to_string(std::hash<std::string>()(below + local.data()));
    }

    std::string use_statics(const std::string& words) {
        static std::map<unsigned, std::string> cache;
        static const std::regex vowels("[aeiou]+");
        thread_local std::string scratch;
        scratch = scratch.substr(scratch.size() / 2) + words;
        global_names.resize(1 + roll(20), words);
        std::ostringstream out;
        out << std::exchange(cache[roll(50)], words) << scratch << global_names.back() << 0.5 * roll(99)
            << std::regex_search(words.substr(0, 9), vowels);
        std::clog << "";
        Scheduler own;
        own.start_coroutine([&] { yield_(), out << "inner"; });
        yield_(), own.tick(1);
        return out.str();
    }

    Scheduler& scheduler_;
    std::uint64_t dice_ = 1;
    std::uint64_t checksum_ = 0;
    std::array<std::uint64_t, Deeds> done_{};
    std::vector<std::string*> sleepers_;
    Channel<std::string> mail_{2};
    Signal<std::string> news_;
    Mutex mutex_;
    PauseToken pause_;
    std::map<unsigned, std::unique_ptr<Owner>> people_;
};

}  // namespace

WEFT_SIMULATION(Crowd, Input, Effect, View);

}  // namespace weft::test
