#include "save/text/values.hpp"

#include <weft/channel.hpp>
#include <weft/save/step.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace weft::detail::save {
namespace {

struct ErrorType {
    std::string_view name;
    void (*raise)(const std::string& message);
};

template <class E>
void raise(const std::string& message) {
    if constexpr (std::constructible_from<E, const std::string&>) {
        throw E(message);
    } else {
        throw E();
    }
}

constexpr std::array error_types{
    ErrorType{"std::runtime_error", raise<std::runtime_error>},
    ErrorType{"std::logic_error", raise<std::logic_error>},
    ErrorType{"std::invalid_argument", raise<std::invalid_argument>},
    ErrorType{"std::domain_error", raise<std::domain_error>},
    ErrorType{"std::length_error", raise<std::length_error>},
    ErrorType{"std::out_of_range", raise<std::out_of_range>},
    ErrorType{"std::range_error", raise<std::range_error>},
    ErrorType{"std::overflow_error", raise<std::overflow_error>},
    ErrorType{"std::underflow_error", raise<std::underflow_error>},
    ErrorType{"std::exception", raise<std::exception>},
    ErrorType{"std::bad_alloc", raise<std::bad_alloc>},
    ErrorType{"std::bad_optional_access", raise<std::bad_optional_access>},
    ErrorType{"std::bad_function_call", raise<std::bad_function_call>},
    ErrorType{"weft::Error", raise<Error>},
    ErrorType{"weft::UsageError", raise<UsageError>},
    ErrorType{"weft::NoValue", raise<NoValue>},
    ErrorType{"weft::LimitError", raise<LimitError>},
    ErrorType{"weft::WaitAbandoned", raise<WaitAbandoned>},
    ErrorType{"weft::ChannelClosed", raise<ChannelClosed>},
    ErrorType{"weft::SaveError", raise<SaveError>},
};

// A handler would also catch a derived type, which could not be given back.
std::string_view name_of_current_error() {
    static const auto runtime_names = [] {
        std::array<std::string_view, error_types.size()> names;
        for (std::size_t at = 0; at != names.size(); ++at) {
            try {
                error_types[at].raise({});
            } catch (...) {
                names[at] = current_exception_type();
            }
        }
        return names;
    }();
    const auto found = std::ranges::find(runtime_names, current_exception_type());
    return found != runtime_names.end()
               ? error_types[static_cast<std::size_t>(found - runtime_names.begin())].name
               : "other";
}

}  // namespace

bool is_same_error(const std::exception_ptr& one, const std::exception_ptr& other) noexcept {
#ifdef _MSC_VER
    // Microsoft's runtime copies an exception each time that it is kept or rethrown.
    const auto text_of = [](const std::exception_ptr& error) {
        try {
            std::rethrow_exception(error);
        } catch (...) {
            return current_exception_type() + current_error_message();
        }
    };
    try {
        return text_of(one) == text_of(other);
    } catch (const std::bad_alloc&) {
        return false;
    }
#else
    return one == other;
#endif
}

std::string current_error_message() {
    try {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "no std::exception";
    }
}

std::string current_error_text() {
    return nlohmann::json::array({name_of_current_error(), current_error_message()})
        .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string throw_saved_error(std::string_view text) {
    const nlohmann::json saved = nlohmann::json::parse(text, nullptr, false);
    if (!saved.is_array() || saved.size() != 2 || !saved[0].is_string() || !saved[1].is_string())
        return "damaged";
    const auto& message = saved[1].get_ref<const std::string&>();
    const auto type =
        std::ranges::find(error_types, saved[0].get_ref<const std::string&>(), &ErrorType::name);
    if (type != error_types.end()) type->raise(message);
    return message;
}

}  // namespace weft::detail::save
