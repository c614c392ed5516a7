// A simulation that does what each Input commands, rightly or wrongly.

#include "rewind/types.hpp"

#include <weft/simulation.hpp>

#include <cfenv>
#include <cmath>
#include <cstdio>

// A dump leaves out what is in weft's namespace.
[[gnu::noinline]] static void guard_the_gate(const std::uint64_t& shown) {
    weft::yield_(1e6);
    weft::emit(weft::test::Effect{weft::frame(), shown});
}

namespace weft::test {
namespace {

struct Counted {
    ~Counted() {
        if (gone != nullptr) ++*gone;
    }
    std::uint64_t use(std::uint64_t* host) { return gone = host, ++uses; }

    std::uint64_t* gone = nullptr;
    std::uint64_t uses = 0;
};

Counted global;

class Probe {
public:
    explicit Probe(Scheduler& scheduler) : scheduler_(scheduler) {
        emit(Effect{0, 100});
        start_coroutine({"sentry"}, [this] { guard_the_gate(shown_); });
    }

    ~Probe() {
        for (const auto& [block, size] : blocks_) std::free(block);
    }

    void apply(const Input& input) {
        switch (input.command) {
            case Command::None: break;
            case Command::Emit:
                start_coroutine([=] { yield_(), emit(Effect{frame(), input.number}); });
                break;
            case Command::Fail: start_coroutine({"faulty"}, [] { throw std::logic_error("a bug"); }); break;
            case Command::FailInApply: throw std::logic_error("a bad input");
            case Command::EmitOtherType: return emit(5);
            case Command::EmitInView: emits_in_view_ = true; break;
            case Command::Count: {
                static Counted local;
                thread_local Counted of_thread;
                shown_ = global.use(input.host) + local.use(input.host) + of_thread.use(input.host);
                member_.use(input.host);
                break;
            }
            case Command::Hoard: hoard_ = std::vector<char>(input.number); break;
            case Command::Start: return start(input);
            case Command::ReadHost: shown_ = ++*input.host; break;
            case Command::EmitHost: return emit(Effect{0, ++*input.host});
            case Command::FreeHost: return std::free(input.host);
            case Command::FreeTwice: {
                void* volatile block = std::realloc(std::malloc(1), 100);
                std::free(block);
                return std::free(block);
            }
            case Command::ReadStdin: shown_ = static_cast<std::uint64_t>(std::getc(stdin)); break;
            case Command::GiveUp: return give_up();
            case Command::EmitNow: return emit(Effect{frame(), input.number});
            case Command::Scatter: return scatter(input.number);
            case Command::Crowd:
                for (std::uint64_t left = input.number; left != 0; --left) start_coroutine([] { yield_(3); });
                break;
            case Command::Overflow: start_coroutine({"deep"}, [this] { shown_ = recurse(0); }); break;
            case Command::Address: shown_ = scramble(reinterpret_cast<std::uintptr_t>(this)); break;
            case Command::Surroundings: return read_surroundings();
            case Command::RoundUp: std::fesetround(FE_UPWARD); break;
            case Command::Touch:
                for (std::uint64_t* local : abandoned_) shown_ += ++*local;
        }
    }

    void view(View& view) const {
        if (emits_in_view_) emit(Effect{});
        view.checksum = shown_;
        view.scripts = scheduler_.coroutine_count();
    }

private:
    [[gnu::noinline]] std::uint64_t recurse(std::uint64_t depth) {
        const volatile std::uint64_t kept = depth;
        return depth == ~shown_ ? 0 : recurse(depth + 1) + kept;
    }

    void read_surroundings() {
        shown_ = std::hash<std::string>()(std::to_string(std::stod("4.5")));
        for (int step = 1; step != 20'000; ++step) {
            const double x = step * 1.37e-4;
            for (const double y : {x / 3, std::sin(x), std::exp(x), std::log(x), std::pow(x, 1.7),
                                   easing::in_out_elastic(x / 3)})
                shown_ = scramble(shown_ + std::bit_cast<std::uint64_t>(y));
        }
    }

    void scatter(std::uint64_t count) {
        for (; count != 0; --count) {
            const std::uint64_t dice = shown_ = scramble(shown_ + count);
            auto& [block, size] = blocks_[dice % blocks_.size()];
            const auto mark = static_cast<char>(dice % blocks_.size());
            if (std::count(block, block + size, mark) != static_cast<std::ptrdiff_t>(size))
                throw std::logic_error("overwritten");
            std::free(block);
            const std::size_t alignment = std::size_t{8} << (dice >> 8) % 6;
            size = (1 + (dice >> 24) % (1U << (dice >> 16) % 11)) * alignment;
            block = static_cast<char*>(std::aligned_alloc(alignment, size));
            if (reinterpret_cast<std::uintptr_t>(block) % alignment != 0)
                throw std::logic_error("misaligned");
            std::memset(block, mark, size);
        }
    }

    void start(const Input& input) {
        for (std::uint64_t index = 0; index != input.number; ++index) {
            start_coroutine([this, index, host = input.host] {
                Counted local;
                local.use(host);
                std::optional<Shield> shield;
                if (index == 0) shield.emplace();
                while (!waits_are_cut_short()) yield_();
                emit(Effect{0, hoard_.size()});
            });
        }
    }

    void give_up() {
        const auto refuse_to_end = [this](auto wait) {
            std::uint64_t local = 0;
            abandoned_.push_back(&local);
            for (;;) {
                try {
                    wait();
                } catch (const StopSignal&) {
                }
            }
        };
        start_coroutine([=] { refuse_to_end([] { yield_(); }); }).stop();
        Generator<int>([=](auto& yield) { refuse_to_end([&] { yield(1); }); }).move_next();
    }

    Scheduler& scheduler_;
    std::uint64_t shown_ = 0;
    bool emits_in_view_ = false;
    Counted member_;
    std::vector<char> hoard_;
    std::array<std::pair<char*, std::size_t>, 100> blocks_{};
    std::vector<std::uint64_t*> abandoned_;
};

}  // namespace

WEFT_SIMULATION(Probe, Input, Effect, View);

}  // namespace weft::test
