#pragma once

#include <weft/coroutine.hpp>

#include <memory>
#include <string>

namespace weft {

namespace detail {

// One coroutine's value of one CoroutineLocal.
struct LocalValue : OnHeap, Pinned {
    explicit LocalValue(std::uint64_t of) noexcept : key(of) {}
    virtual ~LocalValue() = default;

    // Null if the value cannot be copied.
    [[nodiscard]] virtual std::unique_ptr<LocalValue> copy() const = 0;
    [[nodiscard]] virtual std::string position() const = 0;

    std::uint64_t key;
    std::unique_ptr<LocalValue> next;
};

[[nodiscard]] std::uint64_t new_local_key() noexcept;
[[nodiscard]] LocalValue* find_local(std::uint64_t key) noexcept;
[[nodiscard]] LocalValue* find_local(std::uint64_t key, const Coroutine<>& coroutine) noexcept;
LocalValue& add_local(std::uint64_t key, std::unique_ptr<LocalValue> (*make)(std::uint64_t key));

}  // namespace detail

/// A variable of which each coroutine has its own, as each thread has its own `thread_local`.
///
/// A coroutine's value is made when it first asks for it, and destroyed when the coroutine ends. The child of
/// a scope or of `Owner::call()` begins with a copy of its starter's, if T can be copied. If T has a member
/// `std::string describe_position() const`, snapshots show that text as the coroutine's position.
template <std::default_initializable T>
class CoroutineLocal {
public:
    /// A variable that no coroutine has a value of yet.
    CoroutineLocal() noexcept = default;
    CoroutineLocal(const CoroutineLocal&) = delete;
    CoroutineLocal& operator=(const CoroutineLocal&) = delete;
    /// The values stay until their coroutines end.
    ~CoroutineLocal() = default;

    /// The calling coroutine's value or, in a polled predicate, its waiter's. Throws UsageError elsewhere.
    [[nodiscard]] T& get() const { return static_cast<Value&>(detail::add_local(key_, Value::make)).value; }
    /// The same, or null if there is no such coroutine or it has no value yet.
    [[nodiscard]] T* find() const noexcept { return value_in(detail::find_local(key_)); }
    /// Another coroutine's value, or null if it is done or has none yet.
    [[nodiscard]] T* find(const Coroutine<>& coroutine) const noexcept {
        return value_in(detail::find_local(key_, coroutine));
    }

private:
    struct Value final : detail::LocalValue {
        explicit Value(std::uint64_t of) : LocalValue(of), value() {}
        Value(std::uint64_t of, const T& original) : LocalValue(of), value(original) {}

        static std::unique_ptr<LocalValue> make(std::uint64_t of) { return std::make_unique<Value>(of); }
        [[nodiscard]] std::unique_ptr<LocalValue> copy() const override {
            if constexpr (detail::is_really_copyable<T>()) return std::make_unique<Value>(key, value);
            return nullptr;
        }
        [[nodiscard]] std::string position() const override {
            if constexpr (requires { std::string(value.describe_position()); }) {
                return std::string(value.describe_position());
            }
            return {};
        }

        T value;
    };

    static T* value_in(detail::LocalValue* found) noexcept {
        return found != nullptr ? std::addressof(static_cast<Value*>(found)->value) : nullptr;
    }

    std::uint64_t key_ = detail::new_local_key();
};

}  // namespace weft
