#pragma once

// Numbers, strings and the standard containers of those, saved as nlohmann/json would, with none of its code
// in the game's files.

#include <array>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace weft::detail::save {

// A JSON value. An object has a key for each item.
struct Tree {
    enum class Shape : std::uint8_t { Scalar, Array, Object };

    [[nodiscard]] static Tree parse(std::string_view text);
    // Throws for NaN, infinity, and text that is not UTF-8.
    [[nodiscard]] std::string text() const;
    // Throws unless it has that shape and, if that is given, so many items.
    void require(Shape wanted, std::size_t count = ~std::size_t{0}) const;
    [[noreturn]] void refuse(const char* wanted) const;

    Shape shape = Shape::Scalar;
    std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string> scalar{};
    std::vector<Tree> items{};
    std::vector<std::string> keys{};
};

// To convert a number that is too large would be undefined.
template <class T>
T checked_cast(double number) {
    constexpr auto most = static_cast<double>((std::numeric_limits<T>::max)());
    if (!(number >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
          (number <= most && (!std::is_integral_v<T> || number < most + 1))))
        throw std::out_of_range("the number is out of range");
    return static_cast<T>(number);
}

template <class T>
struct Plain : std::false_type {};

template <class T>
requires(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) struct Plain<T> : std::true_type {
    static Tree write(T value) {
        using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
        using Number = std::conditional_t<std::is_integral_v<T>, Whole, double>;
        return {.scalar = static_cast<std::conditional_t<std::same_as<T, bool>, bool, Number>>(value)};
    }
    static T read(const Tree& saved) {
        if constexpr (std::same_as<T, bool>) {
            if (const bool* truth = std::get_if<bool>(&saved.scalar)) return *truth;
            saved.refuse("a boolean");
        } else {
            if (const auto* whole = std::get_if<std::int64_t>(&saved.scalar)) return static_cast<T>(*whole);
            if (const auto* whole = std::get_if<std::uint64_t>(&saved.scalar)) return static_cast<T>(*whole);
            const double* real = std::get_if<double>(&saved.scalar);
            if (real == nullptr) saved.refuse("a number");
            return checked_cast<T>(*real);
        }
    }
};

template <>
struct Plain<std::string> : std::true_type {
    static Tree write(const std::string& value) { return {.scalar = value}; }
    static std::string read(const Tree& saved) {
        if (const auto* text = std::get_if<std::string>(&saved.scalar)) return *text;
        saved.refuse("a string");
    }
};

template <>
struct Plain<std::monostate> : std::true_type {
    static Tree write(std::monostate /*nothing*/) { return {.shape = Tree::Shape::Array}; }
    static std::monostate read(const Tree& saved) {
        return saved.require(Tree::Shape::Array, 0), std::monostate();
    }
};

template <class T>
struct PlainTuple;
template <template <class...> class Tuple, class... Parts>
struct PlainTuple<Tuple<Parts...>> : std::bool_constant<(Plain<std::remove_const_t<Parts>>::value && ...)> {
    static Tree write(const Tuple<Parts...>& value) {
        return std::apply(
            [](const Parts&... parts) {
                return Tree{.shape = Tree::Shape::Array,
                            .items{Plain<std::remove_const_t<Parts>>::write(parts)...}};
            },
            value);
    }
    static Tuple<Parts...> read(const Tree& saved) {
        saved.require(Tree::Shape::Array, sizeof...(Parts));
        return [&]<std::size_t... At>(std::index_sequence<At...>) {
            return Tuple<Parts...>{Plain<std::remove_const_t<Parts>>::read(saved.items[At])...};
        }
        (std::index_sequence_for<Parts...>());
    }
};
template <class... Parts>
struct Plain<std::tuple<Parts...>> : PlainTuple<std::tuple<Parts...>> {};
template <class First, class Second>
struct Plain<std::pair<First, Second>> : PlainTuple<std::pair<First, Second>> {};

template <class Range, class Item = typename Range::value_type>
struct PlainRange : std::bool_constant<Plain<Item>::value> {
    static constexpr bool is_object = requires {
        requires std::same_as<typename Range::key_type, std::string>;
        typename Range::mapped_type;
    };
    static constexpr Tree::Shape shape = is_object ? Tree::Shape::Object : Tree::Shape::Array;

    static Tree write(const Range& range) {
        Tree tree{.shape = shape};
        for (const auto& item : range) {
            if constexpr (is_object) {
                tree.keys.push_back(item.first);
                tree.items.push_back(Plain<typename Range::mapped_type>::write(item.second));
            } else {
                tree.items.push_back(Plain<Item>::write(item));
            }
        }
        return tree;
    }
    static Range read(const Tree& saved) {
        constexpr bool is_fixed = requires { std::tuple_size<Range>::value; };
        Range range{};
        is_fixed ? saved.require(shape, range.size()) : saved.require(shape);
        for (std::size_t at = 0; at != saved.items.size(); ++at) {
            if constexpr (is_object) {
                range.emplace(saved.keys[at], Plain<typename Range::mapped_type>::read(saved.items[at]));
            } else if constexpr (is_fixed) {
                range[at] = Plain<Item>::read(saved.items[at]);
            } else {
                range.insert(range.end(), Plain<Item>::read(saved.items[at]));
            }
        }
        return range;
    }
};
template <class Item, std::size_t Size>
struct Plain<std::array<Item, Size>> : PlainRange<std::array<Item, Size>> {};

// The standard containers, and no class that derives from one: each has its allocator as a template argument.
template <template <class...> class Container, class... Arguments>
requires requires(Container<Arguments...> container, typename Container<Arguments...>::value_type item) {
    requires(std::same_as<Arguments, typename Container<Arguments...>::allocator_type> || ...);
    requires !requires { typename Container<Arguments...>::traits_type; };
    container.insert(container.end(), std::move(item));
}
struct Plain<Container<Arguments...>> : PlainRange<Container<Arguments...>> {};

}  // namespace weft::detail::save
