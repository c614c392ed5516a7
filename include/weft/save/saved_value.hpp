#pragma once

// Turns the values of steps into text, and back.

#include <weft/save/step.hpp>

#ifdef JSON_NOEXCEPTION
#error \
    "weft: saved scripts need nlohmann/json's exceptions, or a value that does not fit would end the program."
#endif

#include <nlohmann/json.hpp>

#include <charconv>
#include <limits>
#include <optional>
#include <ranges>
#include <variant>

namespace weft::detail::save {

// Whether Test holds for T, and for all that a container, tuple, optional or variant of that type has in it.
template <template <class> class Test, class Given, class T = std::remove_cv_t<Given>>
constexpr bool holds_throughout() {
    if constexpr (!Test<T>::value) {
        return false;
    } else if constexpr (requires { requires !std::same_as<typename T::value_type, T>; }) {
        return holds_throughout<Test, typename T::value_type>();
    } else if constexpr (requires { std::tuple_size<T>::value; }) {
        return []<std::size_t... At>(std::index_sequence<At...>) {
            return (holds_throughout<Test, std::tuple_element_t<At, T>>() && ...);
        }
        (std::make_index_sequence<std::tuple_size<T>::value>());
    } else if constexpr (requires { std::variant_size<T>::value; }) {
        return []<std::size_t... At>(std::index_sequence<At...>) {
            return (holds_throughout<Test, std::variant_alternative_t<At, T>>() && ...);
        }
        (std::make_index_sequence<std::variant_size<T>::value>());
    } else {
        return true;
    }
}

template <class T>
struct OwnsItsData : std::bool_constant<!std::is_pointer_v<T> && !std::is_reference_v<T> &&
                                        !std::ranges::enable_borrowed_range<T> &&
                                        std::is_same_v<std::unwrap_reference_t<T>, T>> {};

template <class T>
concept SmartPointer = requires {
    typename T::element_type;
};
template <class T>
struct ComparesByValue : std::bool_constant<std::equality_comparable<T> && !SmartPointer<T>> {};

template <class T>
struct Conversion {
    static constexpr bool exists =
        std::is_constructible_v<nlohmann::json, const T&> && requires(const nlohmann::json& saved) {
        saved.get<T>();
    };

    static nlohmann::json write(const T& value) { return nlohmann::json(value); }
    static T read(const nlohmann::json& saved) {
        if constexpr (std::is_integral_v<T>) {
            // To convert one that is too large would be undefined.
            constexpr double most = static_cast<double>((std::numeric_limits<T>::max)());
            if (saved.is_number_float() &&
                !(saved >= static_cast<double>((std::numeric_limits<T>::min)()) && saved < most + 1)) {
                throw std::out_of_range("the number is out of range");
            }
        }
        return saved.get<T>();
    }
};

// What with_timeout() and call() give: an array that is empty, or has the value.
template <class T>
struct Conversion<std::optional<T>> {
    static constexpr bool exists = Conversion<T>::exists;

    static nlohmann::json write(const std::optional<T>& value) {
        nlohmann::json array = nlohmann::json::array();
        if (value) array.push_back(Conversion<T>::write(*value));
        return array;
    }
    static std::optional<T> read(const nlohmann::json& saved) {
        if (!saved.is_array() || saved.size() > 1) throw std::invalid_argument("it was not an optional");
        return saved.empty() ? std::optional<T>()
                             : std::optional<T>(std::in_place, Conversion<T>::read(saved[0]));
    }
};

template <class T>
concept Savable = holds_throughout<OwnsItsData, T>() && Conversion<T>::exists;

template <class T>
constexpr void require_savable() noexcept {
    static_assert(
        holds_throughout<OwnsItsData, T>(),
        "weft: a step cannot give a view or a pointer, since what it refers to is not saved. Give a "
        "std::string, a container, or an id.");
    static_assert(!holds_throughout<OwnsItsData, T>() || Conversion<T>::exists,
                  "weft: this value cannot be saved. Give its type a to_json() and a from_json(), as "
                  "nlohmann/json describes.");
}

// Most values are these, and they need no JSON parser.
template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool> && requires(char* text, T number) {
    requires sizeof(T) <= sizeof(std::uint64_t);
    std::from_chars(text, text, number);
};

// Gives null, or why the value would not come back from `text` as it is.
template <class T>
const char* write_and_read_back(const T& value, std::string& text) {
    const nlohmann::json written = Conversion<T>::write(value);
    text = written.dump();
    const nlohmann::json parsed = nlohmann::json::parse(text);
    if (parsed != written) return "JSON cannot hold NaN, infinity or binary data";
    const T back = Conversion<T>::read(parsed);
    if constexpr (holds_throughout<ComparesByValue, T>()) {
        if (!(back == value)) return "it would come back as another value";
    }
    return nullptr;
}

template <class T>
std::string write_value(const Step& step, const T& value) {
    if constexpr (WholeNumber<T>) {
        return std::to_string(value);
    } else if constexpr (std::same_as<T, bool>) {
        return value ? "true" : "false";
    } else {
        std::string text;
        std::string fault;
        try {
            if (const char* why = write_and_read_back(value, text)) fault = why;
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            fault = std::string("it cannot be written and read back: ") + error.what();
        }
        if (!fault.empty()) step.refuse_to_keep(fault);
        step.check_size(text);
        return text;
    }
}

template <class T>
T read_value(const Step& step, std::string_view text) {
    if constexpr (WholeNumber<T>) {
        T number{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        if (error == std::errc() && end == text.data() + text.size()) return number;
    } else if constexpr (std::same_as<T, bool>) {
        if (text == "true" || text == "false") return text == "true";
    }
    std::optional<T> value;
    std::string again;
    try {
        value.emplace(Conversion<T>::read(nlohmann::json::parse(text)));
        again = Conversion<T>::write(*value).dump();
    } catch (const std::exception& error) {
        step.refuse_saved(error.what());
    }
    step.check_fit(text, again);
    return std::move(*value);
}

// Has `take` run a step whose function is `function(step)`, and gives its value.
template <class F, class R = std::remove_cvref_t<std::invoke_result_t<const F&, Step&>>>
R run_step(const auto& take, const F& function) {
    if constexpr (std::is_void_v<R>) {
        take(Step::Kind::Void, [&function](Step& step) {
            if (step.is_over()) return;
            function(step);
            step.finish();
        });
    } else {
        require_savable<R>();
        std::optional<R> value;
        if constexpr (Savable<R>) {
            take(Step::Kind::Valued, [&function, &value](Step& step) {
                if (step.is_over())
                    return static_cast<void>(value.emplace(read_value<R>(step, step.saved_value())));
                value.emplace(function(step));
                if (step.goes_on()) step.finish(write_value(step, *value));
            });
        }
        return std::move(*value);
    }
}

inline auto named(std::string_view name) noexcept {
    return [name](Step::Kind kind, const Step::Body& body) { Step::take(name, kind, body); };
}

}  // namespace weft::detail::save
