#pragma once

#include <weft/base/compiler.hpp>

#include <cstdint>

namespace weft {

namespace detail {
struct Access;
}

/// A part of a frame in which coroutines resume. `Scheduler::add_phase` makes more.
class Phase {
public:
    WEFT_PER_LIBRARY static const Phase FixedUpdate;  ///< Once for each fixed step, before Update.
    WEFT_PER_LIBRARY static const Phase Update;       ///< Where most waits resume.
    WEFT_PER_LIBRARY static const Phase LateUpdate;   ///< After Update.
    WEFT_PER_LIBRARY static const Phase EndOfFrame;   ///< Last. Unread errors are reported after it.

    /// Update.
    constexpr Phase() noexcept = default;

    /// Whether both are the same phase.
    constexpr bool operator==(const Phase&) const noexcept = default;

private:
    friend struct detail::Access;

    constexpr Phase(std::uint32_t index, std::uint32_t scheduler) noexcept
        : index_(index), scheduler_(scheduler) {}

    std::uint32_t index_ = 1;
    std::uint32_t scheduler_ = 0;  // for a phase that a host added
};

/// @cond
inline constexpr Phase Phase::FixedUpdate{0, 0};
inline constexpr Phase Phase::Update{1, 0};
inline constexpr Phase Phase::LateUpdate{2, 0};
inline constexpr Phase Phase::EndOfFrame{3, 0};
/// @endcond

/// The phase that the current scheduler is running or, between phases, ran last. Update before the first.
[[nodiscard]] Phase current_phase();

}  // namespace weft
