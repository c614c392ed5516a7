#pragma once

// Starting by name: arguments are matched with parameters at run time, and without RTTI.

#include <weft/start.hpp>

#include <memory>

namespace weft::detail {

// Its address stands for the type. Each has a different body, so that no linker merges two of them.
template <class T>
const char* type_tag() noexcept {
    return WEFT_FUNCTION_SIGNATURE;
}

struct NamedArgument {
    const char* (*type)() noexcept;
    void* value;  // a copy, which may be moved from
};

// A registered function. Each coroutine that runs it shares it, since it may be replaced meanwhile.
struct NamedScript {
    using Shared = std::shared_ptr<NamedScript>;

    Coroutine<> (*start)(const Shared& self, OwnerState& owner, std::string_view name,
                         const NamedArgument* arguments, std::size_t count);
};

[[noreturn]] void refuse_argument_count(std::string_view name, std::size_t wanted, std::size_t given);
[[noreturn]] void refuse_argument_type(std::string_view name, std::size_t index);

// The argument's value if it is exactly a T; else null.
template <class T>
T* argument_as(const NamedArgument& argument) noexcept {
    return argument.type == &type_tag<T> ? static_cast<T*>(argument.value) : nullptr;
}

// How the argument for a parameter is taken from the caller, kept by the coroutine, and passed on.
template <class Parameter>
struct Passing {
    using Kept = std::decay_t<Parameter>;

    static Kept take(Heap* /*heap*/, std::string_view name, const NamedArgument* arguments,
                     std::size_t index) {
        if (Kept* exact = argument_as<Kept>(arguments[index])) return std::move(*exact);
        if constexpr (std::same_as<Kept, std::string> || std::same_as<Kept, std::string_view>) {
            if (const char** literal = argument_as<const char*>(arguments[index])) return *literal;
        }
        refuse_argument_type(name, index);
    }
    static Kept&& pass(Kept& kept) noexcept { return std::move(kept); }
};

// A reference is to the caller's object if that comes in a std::ref, and else to a copy.
template <class T>
requires std::same_as<std::remove_const_t<T>, std::decay_t<T>>
struct Passing<T&> {
    using Plain = std::remove_const_t<T>;
    using Kept = std::shared_ptr<T>;

    static Kept take([[maybe_unused]] Heap* heap, std::string_view name, const NamedArgument* arguments,
                     std::size_t index) {
        if (auto* ref = argument_as<std::reference_wrapper<T>>(arguments[index])) return borrow(*ref);
        if (auto* ref = argument_as<std::reference_wrapper<Plain>>(arguments[index])) return borrow(*ref);
        if constexpr (std::is_move_constructible_v<Plain>) {
            return std::allocate_shared<Plain>(Allocator<Plain>(heap),
                                               Passing<Plain>::take(heap, name, arguments, index));
        } else {
            refuse_argument_type(name, index);
        }
    }
    static T& pass(const Kept& kept) noexcept { return *kept; }
    static Kept borrow(T& object) noexcept { return Kept(Kept(), std::addressof(object)); }
};

template <class... Parameters>
struct ParameterList {
    template <class F>
    struct Script : NamedScript {
        explicit Script(F&& given) : NamedScript{start_script}, function(std::move(given)) {}

        static Coroutine<> start_script(const Shared& self, OwnerState& owner, std::string_view name,
                                        const NamedArgument* arguments, std::size_t count) {
            if (count != sizeof...(Parameters)) refuse_argument_count(name, sizeof...(Parameters), count);
            return start_with(self, owner, name, arguments, std::index_sequence_for<Parameters...>());
        }

        template <std::size_t... Index>
        static Coroutine<> start_with(const Shared& self, OwnerState& owner, std::string_view name,
                                      [[maybe_unused]] const NamedArgument* arguments,
                                      std::index_sequence<Index...> /*indices*/) {
            const auto run = [self](typename Passing<Parameters>::Kept... values) {
                F& shared = static_cast<Script&>(*self).function;
                if constexpr (is_really_copyable<F>()) {
                    std::invoke(F(shared), Passing<Parameters>::pass(values)...);
                } else {
                    std::invoke(shared, Passing<Parameters>::pass(values)...);
                }
            };
            return detail::start(owner, {.name = name}, run,
                                 Passing<Parameters>::take(heap_of(owner), name, arguments, Index)...);
        }

        F function;
    };

    template <class F>
    static NamedScript::Shared script(const OwnerState& owner, F function) {
        return std::allocate_shared<Script<F>>(Allocator<Script<F>>(heap_of(owner)), std::move(function));
    }
};

// Declared only, for their result types.
template <class R, class... Parameters>
ParameterList<Parameters...> parameters_of(R (*)(Parameters...));
template <class R, class C, class... Parameters>
ParameterList<Parameters...> parameters_of(R (C::*)(Parameters...));
template <class R, class C, class... Parameters>
ParameterList<Parameters...> parameters_of(R (C::*)(Parameters...) const);
template <class F>
auto parameters_of(const F&) -> decltype(parameters_of(&F::operator()));

}  // namespace weft::detail
