// The simulation that weft_rewind.cpp measures. Its input starts so many busy scripts, and its view counts
// resumes.
#include <weft/simulation.hpp>

namespace {

struct Crowd {
    explicit Crowd(weft::Scheduler& /*scheduler*/) {}

    void apply(std::uint32_t count) {
        for (; count != 0; --count) {
            weft::start_coroutine([this] {
                for (;; ++resumes) weft::yield_();
            });
        }
    }
    void view(std::uint64_t& shown) const { shown = resumes; }

    std::uint64_t resumes = 0;
};

}  // namespace

WEFT_SIMULATION(Crowd, std::uint32_t, char, std::uint64_t);
