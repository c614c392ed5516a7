#pragma once

// Turns the values of steps into text, and back.

#include <weft/save/plain_value.hpp>
#include <weft/save/step.hpp>

#ifdef JSON_NOEXCEPTION
#error \
    "weft: saved scripts need nlohmann/json's exceptions, or a value that does not fit would end the program."
#endif

#include <nlohmann/json_fwd.hpp>

#include <charconv>
#include <optional>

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

// Only a type of the game's own needs all of nlohmann/json, so that is not named before one comes.
template <class T>
using Json = std::enable_if_t<sizeof(T) != 0, nlohmann::json>;

template <class T>
struct Conversion {
    static constexpr bool lacks_json = !requires { sizeof(Json<T>); };
    static constexpr bool exists = requires(const Json<T>& saved) {
        requires !lacks_json;
        requires std::is_constructible_v < Json<T>,
        const T& > ;
        saved.template get<T>();
    };

    // Throws if JSON cannot hold it.
    static std::string write(const T& value) {
        const Json<T> written(value);
        std::string text = written.dump();
        if (Json<T>::parse(text) != written)
            throw std::invalid_argument("JSON cannot hold NaN, infinity or binary data");
        return text;
    }
    static T read(std::string_view text) { return Json<T>::parse(text).template get<T>(); }
};

template <class T>
requires Plain<T>::value struct Conversion<T> {
    static constexpr bool lacks_json = false;
    static constexpr bool exists = true;

    static std::string write(const T& value) { return Plain<T>::write(value).text(); }
    static T read(std::string_view text) { return Plain<T>::read(Tree::parse(text)); }
};

// What with_timeout() and call() give: an array that is empty, or has the value.
template <class T>
struct Conversion<std::optional<T>> : Conversion<T> {
    static std::string write(const std::optional<T>& value) {
        return value ? '[' + Conversion<T>::write(*value) + ']' : "[]";
    }
    static std::optional<T> read(std::string_view text) {
        const Tree saved = Tree::parse(text);
        if (saved.shape != Tree::Shape::Array || saved.items.size() > 1)
            throw std::invalid_argument("it was not an optional");
        return saved.items.empty()
                   ? std::optional<T>()
                   : std::optional<T>(std::in_place, Conversion<T>::read(saved.items[0].text()));
    }
};

template <class T>
concept Savable = holds_throughout<OwnsItsData, T>() && Conversion<T>::exists;

// It gives one error for each type, however many functions ask.
template <class T>
constexpr void require_savable() noexcept {
    constexpr bool owns = holds_throughout<OwnsItsData, T>();
    static_assert(owns,
                  "weft: a step cannot give a view or a pointer, since what it refers to is not saved. Give "
                  "a std::string, a container, or an id.");
    if constexpr (owns) {
        static_assert(!Conversion<T>::lacks_json,
                      "weft: to save a type of your own, include <nlohmann/json.hpp>, and give it a "
                      "to_json() and a from_json().");
        static_assert(Conversion<T>::lacks_json || Conversion<T>::exists,
                      "weft: this value cannot be saved. Give its type a to_json() and a from_json(), as "
                      "nlohmann/json describes.");
    }
}

// Most values are these, and they need no JSON parser.
template <class T>
concept WholeNumber = std::integral<T> && !std::same_as<T, bool> && requires(char* text, T number) {
    requires sizeof(T) <= sizeof(std::uint64_t);
    std::from_chars(text, text, number);
};

template <class T>
std::string write_value(const Step& step, const T& value) {
    if constexpr (WholeNumber<T>) {
        return std::to_string(value);
    } else if constexpr (std::same_as<T, bool>) {
        return value ? "true" : "false";
    } else if constexpr (!Savable<T>) {
        require_savable<T>();
        return {};
    } else {
        std::string text;
        std::string fault;
        try {
            text = Conversion<T>::write(value);
            const T back = Conversion<T>::read(text);
            if constexpr (holds_throughout<ComparesByValue, T>()) {
                if (!(back == value)) fault = "it would come back as another value";
            }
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
        if constexpr (Savable<T>) {
            value.emplace(Conversion<T>::read(text));
            again = Conversion<T>::write(*value);
        }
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

inline auto named(std::string_view name, std::optional<Step::Kind> as = {}) noexcept {
    return [=](Step::Kind kind, const Step::Body& body) { Step::take(name, as.value_or(kind), body); };
}

}  // namespace weft::detail::save
