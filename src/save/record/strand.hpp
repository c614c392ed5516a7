#pragma once

// A strand tells the coroutines in one step apart, in a way that a second run repeats. The one that entered
// the step is 0. A child is its starter's strand and one more number: which of that starter's starts it was.
// An arm has two more: which start its combinator was, and which arm it is.
//
// Each number is in octal, a digit to a nibble, and the high bit of a nibble begins a number.

#include <weft/save/step.hpp>

namespace weft::detail::save {

// If there is no room for the number, the child shares its starter's strand.
constexpr Strand child_of(Strand starter, std::uint64_t number) noexcept {
    const int digits = (64 - std::countl_zero(number | 1U) + 2) / 3;
    if (std::countl_zero(starter) < 4 * digits) return starter;
    for (int digit = digits - 1; digit >= 0; --digit)
        starter = starter << 4U | (number >> (3 * digit) & 7U) | (digit == digits - 1 ? 8U : 0U);
    return starter;
}

constexpr Strand starter_of(Strand child) noexcept {
    while (child != 0 && (child & 8U) == 0) child >>= 4U;
    return child >> 4U;
}

// Its last number, still in nibbles.
constexpr Strand last_number_of(Strand strand) noexcept {
    unsigned bits = 4;
    while (bits != 64 && (strand >> (bits - 4) & 8U) == 0) bits += 4;
    return bits == 64 ? strand : strand & ((Strand{1} << bits) - 1);
}

constexpr bool descends_from(Strand strand, Strand ancestor) noexcept {
    while (strand > ancestor) strand = starter_of(strand);
    return strand == ancestor;
}

}  // namespace weft::detail::save
