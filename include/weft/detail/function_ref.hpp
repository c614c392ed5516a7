#pragma once

#include <weft/detail/compiler.hpp>

#include <type_traits>

namespace weft::detail {

template <class Signature>
class FunctionRef;

// Borrows a function object, so that a template can hand it to compiled code without allocating.
template <class R, class... Args>
class FunctionRef<R(Args...)> {
public:
    FunctionRef() noexcept = default;
    template <class F>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint rules that out
    requires(!std::is_same_v<std::remove_cvref_t<F>, FunctionRef>) FunctionRef(F&& function)
    noexcept
        : object_(const_cast<void*>(static_cast<const void*>(WEFT_ADDRESS_OF(function)))),
          call_([](void* object, Args... args) -> R {
              return static_cast<R>((*static_cast<std::remove_reference_t<F>*>(object))(args...));
          }) {}

    R operator()(Args... args) const { return call_(object_, args...); }

private:
    void* object_ = nullptr;
    R (*call_)(void*, Args...) = nullptr;
};

}  // namespace weft::detail
