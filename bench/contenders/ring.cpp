// The floor under a resume: fibers that each jump straight to the next, with no queue, stop, pause or clock.
#include <boost/context/detail/fcontext.hpp>

#include "contenders/stack_pool.hpp"
#include "work/workload.hpp"

namespace bench {
namespace {

namespace context = boost::context::detail;

class Ring final : public Workload {
public:
    explicit Ring(std::uint32_t count) : places_(count + 1) {
        for (std::uint32_t id = 1; id <= count; ++id) {
            const boost::context::stack_context& stack = stacks_.emplace_back(PooledStack::allocate());
            places_[id] = context::make_fcontext(stack.sp, stack.size, enter);
        }
        first = places_.data();
        last = first + count;
    }
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() override {
        for (boost::context::stack_context& stack : stacks_) PooledStack::deallocate(stack);
    }

    void step() override {
        ++frame_number;
        pass_on(first);
    }
    [[nodiscard]] Tally expected() const override {
        return expected_tally(Script::Busy, static_cast<std::uint32_t>(stacks_.size()), 0, frame_number);
    }

private:
    using Place = context::fcontext_t;

    // Inlined, since a return would be mispredicted after a jump.
    [[gnu::always_inline]] static void pass_on(Place* own) {
        const context::transfer_t from = context::jump_fcontext(own == last ? *first : own[1], own);
        *static_cast<Place*>(from.data) = from.fctx;
    }

    static void enter(context::transfer_t from) {
        auto* before = static_cast<Place*>(from.data);
        *before = from.fctx;
        const auto id = static_cast<std::uint64_t>(before + 1 - first);
        for (;;) {
            tally.add(id);
            pass_on(before + 1);
        }
    }

    static inline Place* first = nullptr;  // the main stack's
    static inline Place* last = nullptr;
    std::vector<Place> places_;
    std::vector<boost::context::stack_context> stacks_;
};

}  // namespace

void enter_ring(Catalogue& catalogue) {
    enter<Ring>(catalogue, "ring",
                {"busy", "A resume, with every coroutine busy", {100, 1'000, 10'000, 100'000}});
}

}  // namespace bench
