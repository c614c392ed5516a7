// A simulation with data. It is built with and without a checksum.

#include "rewind/story.hpp"

#include <weft/simulation.hpp>

#include <numeric>

namespace weft::test::story {
namespace {

class Story {
public:
    Story(Scheduler& /*scheduler*/, std::span<const std::byte> data)
        : data_(reinterpret_cast<const char*>(data.data()), data.size()) {}

    void apply(const Input& input) {
        weights_.push_back(input.weight);
        if (input.says == Input::Literal) emit(Effect{1, "once"});
        if (input.says == Input::FromData) emit(Effect{2, data_});
        if (input.says == Input::FromHeap) emit(Effect{3, std::string(99, 'x')});
        if (input.says == Input::FromStack) start_coroutine([] { emit(Effect{4, std::string("short")}); });
    }
    void view(View& view) const { view = {true, weights_}; }
#ifdef HAS_CHECKSUM
    [[nodiscard]] std::uint64_t checksum() const {
        return static_cast<std::uint64_t>(std::accumulate(weights_.begin(), weights_.end(), 0.0));
    }
#endif

private:
    std::string_view data_;
    std::vector<double> weights_;
};

}  // namespace

WEFT_SIMULATION(Story, Input, Effect, View);

}  // namespace weft::test::story
