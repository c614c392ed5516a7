#pragma once

#include "save/record.hpp"

#include <weft/scheduler.hpp>

#include <algorithm>

namespace weft::detail::save {

// What the scripts of one scheduler share.
class Saves {
public:
    static std::shared_ptr<Saves> of(Scheduler& scheduler) {
        std::shared_ptr<void>& place = escorts_place(scheduler);
        if (place == nullptr) place = std::make_shared<Saves>();
        return std::static_pointer_cast<Saves>(place);
    }

    Order next_order(std::uint64_t moment = current_moment()) noexcept {
        return last_ = std::exchange(moment_, moment) == moment ? last_ + 2
                                                                : (pass_of(last_) + 1) << bits_within_pass;
    }
    // All that happens from now on comes after this.
    void follow(Order loaded) noexcept {
        last_ = std::max(last_, loaded);
        moment_ = no_moment;
    }
    // Whether that was in the pass under way.
    [[nodiscard]] bool is_now(Order order) const noexcept {
        return moment_ == current_moment() && pass_of(order) == pass_of(last_);
    }

    List<Script> running;
    std::weak_ptr<Session> catching_up;
    std::vector<std::function<void()>> when_quiet;

private:
    static constexpr std::uint64_t no_moment = ~std::uint64_t{0};

    Order last_ = 0;
    std::uint64_t moment_ = no_moment;
};

}  // namespace weft::detail::save
