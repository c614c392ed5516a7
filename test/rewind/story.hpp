#pragma once

// What story.cpp and its host share. All three types have padding, and two have pointers.

#include <span>
#include <string_view>

namespace weft::test::story {

struct Input {
    enum : char { Nothing, Literal, FromData, FromHeap, FromStack } says;
    double weight;
};

struct Effect {
    char volume;
    std::string_view text;
};

struct View {
    bool is_told;
    std::span<const double> weights;
};

}  // namespace weft::test::story
