#pragma once

#include <weft/owner.hpp>

namespace weft {

class Behaviour;

namespace detail {

// What weft keeps of a behaviour. It lasts as long as any BehaviourRef does. It is linked into a list of its
// scheduler's if the behaviour was spawned.
struct BehaviourState : Link<BehaviourState>, OnHeap {
    BehaviourState(Behaviour& object, OwnerState& its_owner) noexcept
        : behaviour(&object), owner(&its_owner) {}

    Behaviour* behaviour;
    OwnerState* owner;
    void* block = nullptr;         // The behaviour's memory. Null if its class has an operator new.
    OwnerState* timers = nullptr;  // the hidden owner of the coroutines of destroy_after()
    std::uint64_t order = 0;       // of creation, from 1; 0 until its constructor has returned
    std::size_t references = 1;
    bool is_alive = true;  // until destroy()
    bool is_enabled = true;
    bool awaits_start = false;
    bool hears_of_enabling = false;
    std::uint8_t calls_under_way = 0;  // of on_enable() and on_disable()
    bool is_on = false;                // The last call was on_enable().
};
void release(BehaviourState& state) noexcept;
// Calls on_enable() or on_disable(), if that is due. The behaviour may be deleted by then.
void tell_of_enabling(BehaviourState& state) noexcept;

template <class T>
concept AllocatesItself = requires {
    T::operator new(sizeof(T));
}
|| requires { T::operator new(sizeof(T), std::align_val_t()); };

// Calls `make` with `scheduler` current. `callbacks` has a bit for each that the type overrides: start,
// fixed_update, update, late_update, and either of on_enable and on_disable. `holder` owns the behaviour;
// with `spawned`, the scheduler does, and `*spawned` gets a reference. `make` stores any block that it
// allocates in its argument.
using BehaviourBlock = std::unique_ptr<void, FreeBlock>;
void create_behaviour(Scheduler& scheduler, FunctionRef<Behaviour*(BehaviourBlock&)> make, unsigned callbacks,
                      Behaviour*& holder, BehaviourState** spawned);

}  // namespace detail

/// An Owner with per-frame callbacks, as Unity's MonoBehaviour. Make one with `Scheduler::create()` or
/// `Scheduler::spawn()`, which stop its coroutines before they destroy its members. Made in any other way,
/// it throws UsageError.
///
/// In each phase, callbacks run in the order in which their behaviours were made, and then the waiters. They
/// are not coroutines, and cannot wait. What one throws goes to `on_error`.
class Behaviour : public Owner {
public:
    /// A behaviour on the scheduler that is making it.
    Behaviour();
    /// The same. `scheduler` must be that one.
    explicit Behaviour(Scheduler& scheduler);
    Behaviour(const Behaviour&) = delete;
    Behaviour& operator=(const Behaviour&) = delete;
    /// Only weft deletes a behaviour: call `destroy()`.
    virtual ~Behaviour();

    /// Runs once, before the first other callback, and as a coroutine: it may wait.
    virtual void start() {}
    /// Runs in each fixed step.
    virtual void fixed_update() {}
    /// Runs in each Update.
    virtual void update() {}
    /// Runs in each LateUpdate.
    virtual void late_update() {}
    /// Runs at once when it becomes both enabled and active, and so first as `create()` or `spawn()` ends.
    virtual void on_enable() {}
    /// Runs at once when it ceases to be, also by its destruction, and before its coroutines are stopped.
    virtual void on_disable() {}

    /// Disabling stops its callbacks only: its coroutines go on.
    void set_enabled(bool enabled) noexcept {
        life_->is_enabled = enabled;
        tell_of_enabling(*life_);
    }
    /// Whether it is enabled.
    [[nodiscard]] bool is_enabled() const noexcept { return life_->is_enabled; }

    /// Deactivates it for good, and empties its BehaviourPtr and BehaviourRefs. It is deleted when its last
    /// coroutine or callback has left, which is before this returns if none is running or shielded.
    void destroy() noexcept;
    /// Calls `destroy()` after so much of its own game time. That goes on if it is deactivated, or its own
    /// coroutines are stopped. Throws `std::invalid_argument` for NaN.
    void destroy_after(Seconds delay, SourceLocation where = SourceLocation::current());

private:
    template <class>
    friend class BehaviourPtr;
    template <class>
    friend class BehaviourRef;
    friend void detail::create_behaviour(Scheduler&, detail::FunctionRef<Behaviour*(detail::BehaviourBlock&)>,
                                         unsigned, Behaviour*&, detail::BehaviourState**);

    detail::BehaviourState* life_;
    Behaviour** holder_ = nullptr;
};

/// Owns a behaviour made by `Scheduler::create()`. It is empty once the behaviour has been destroyed, by
/// whichever means.
template <class T>
class BehaviourPtr {
public:
    /// An empty pointer.
    BehaviourPtr() noexcept = default;
    /// An empty pointer.
    BehaviourPtr(std::nullptr_t) noexcept {}
    /// Takes over the behaviour.
    BehaviourPtr(BehaviourPtr&& other) noexcept { take(other.behaviour_); }
    /// Takes over a behaviour of a derived type.
    template <std::derived_from<T> Derived>
    BehaviourPtr(BehaviourPtr<Derived>&& other) noexcept {
        take(other.behaviour_);
    }
    /// Destroys its own behaviour, and takes over the other's.
    BehaviourPtr& operator=(BehaviourPtr&& other) noexcept {
        if (this == &other) return *this;
        const BehaviourPtr old(std::move(*this));
        take(other.behaviour_);
        return *this;
    }
    /// Destroys the behaviour.
    ~BehaviourPtr() { reset(); }

    /// Calls the behaviour's `destroy()`.
    void reset() noexcept {
        if (behaviour_ != nullptr) behaviour_->destroy();
    }

    /// The behaviour, or null.
    [[nodiscard]] T* get() const noexcept { return static_cast<T*>(behaviour_); }
    /// The behaviour. Throws UsageError if it has been destroyed.
    T& operator*() const { return *operator->(); }
    /// The behaviour. Throws UsageError if it has been destroyed.
    T* operator->() const {
        if (behaviour_ == nullptr)
            detail::throw_usage_error("weft: a behaviour was used after it had been destroyed.");
        return get();
    }
    /// Whether the behaviour has not been destroyed.
    explicit operator bool() const noexcept { return behaviour_ != nullptr; }
    /// Whether it is empty.
    bool operator==(std::nullptr_t) const noexcept { return behaviour_ == nullptr; }

private:
    template <class>
    friend class BehaviourPtr;
    friend class Scheduler;

    void take(Behaviour*& from) noexcept {
        behaviour_ = std::exchange(from, nullptr);
        if (behaviour_ != nullptr) behaviour_->holder_ = &behaviour_;
    }

    Behaviour* behaviour_ = nullptr;
};

/// Refers to a behaviour, and owns nothing. It is empty once the behaviour has been destroyed, so test it
/// again after each wait. It may outlive the behaviour and the scheduler, and belongs to the scheduler's
/// thread.
template <class T>
class BehaviourRef {
public:
    /// An empty reference.
    BehaviourRef() noexcept = default;
    /// An empty reference.
    BehaviourRef(std::nullptr_t) noexcept {}
    /// Refers to the behaviour that `pointer` owns, if any.
    template <class Derived>
    requires std::convertible_to<Derived*, T*> BehaviourRef(const BehaviourPtr<Derived>& pointer)
    noexcept : BehaviourRef(pointer ? BehaviourRef(*pointer) : BehaviourRef()) {}
    /// Refers to `behaviour`.
    explicit BehaviourRef(T& behaviour) noexcept { share(static_cast<const Behaviour&>(behaviour).life_); }
    /// Refers to the same behaviour.
    BehaviourRef(const BehaviourRef& other) noexcept { share(other.life_); }
    /// Refers to the same behaviour, of a derived type.
    template <class Derived>
    requires std::convertible_to<Derived*, T*> BehaviourRef(const BehaviourRef<Derived>& other)
    noexcept { share(other.life_); }
    /// Leaves `other` empty.
    BehaviourRef(BehaviourRef&& other) noexcept : life_(std::exchange(other.life_, nullptr)) {}
    /// Refers to the same behaviour.
    BehaviourRef& operator=(BehaviourRef other) noexcept {
        std::swap(life_, other.life_);
        return *this;
    }
    /// Destroys nothing.
    ~BehaviourRef() {
        if (life_ != nullptr) release(*life_);
    }

    /// The behaviour, or null.
    [[nodiscard]] T* get() const noexcept { return static_cast<T*>(alive()); }
    /// The behaviour. Throws UsageError if it has been destroyed.
    T& operator*() const { return *operator->(); }
    /// The behaviour. Throws UsageError if it has been destroyed.
    T* operator->() const {
        if (!*this) detail::throw_usage_error("weft: a behaviour was used after it had been destroyed.");
        return get();
    }
    /// Whether the behaviour has not been destroyed.
    explicit operator bool() const noexcept { return alive() != nullptr; }
    /// Whether both refer to the same behaviour, or both are empty.
    bool operator==(const BehaviourRef& other) const noexcept { return alive() == other.alive(); }

private:
    template <class>
    friend class BehaviourRef;
    friend class Scheduler;

    [[nodiscard]] Behaviour* alive() const noexcept {
        return life_ != nullptr && life_->is_alive ? life_->behaviour : nullptr;
    }
    void share(detail::BehaviourState* life) noexcept {
        life_ = life;
        if (life != nullptr) ++life->references;
    }

    detail::BehaviourState* life_ = nullptr;
};

/// A reference to `behaviour`: `ref_to(*this)`.
template <std::derived_from<Behaviour> T>
[[nodiscard]] BehaviourRef<T> ref_to(T& behaviour) noexcept {
    return BehaviourRef<T>(behaviour);
}

/// The same from a pointer, which may be null.
template <std::derived_from<Behaviour> T>
[[nodiscard]] BehaviourRef<T> ref_to(T* behaviour) noexcept {
    return behaviour != nullptr ? BehaviourRef<T>(*behaviour) : nullptr;
}

/// The same from its owning pointer.
template <class T>
[[nodiscard]] BehaviourRef<T> ref_to(const BehaviourPtr<T>& behaviour) noexcept {
    return behaviour;
}

/// @cond
template <class T>
BehaviourRef(const BehaviourPtr<T>&) -> BehaviourRef<T>;

template <class T, class... Args>
void Scheduler::make_behaviour(Behaviour*& holder, detail::BehaviourState** spawned, Args&&... args) {
    static_assert(std::derived_from<T, Behaviour>,
                  "weft: create<T>() and spawn<T>() need a T that derives from Behaviour.");
    // A callback that T leaves alone is never called, and costs nothing.
    using Inherited = void (Behaviour::*)();
    constexpr unsigned callbacks =
        (requires { requires std::same_as<decltype(&T::start), Inherited>; } ? 0U : 1U) |
        (requires { requires std::same_as<decltype(&T::fixed_update), Inherited>; } ? 0U : 2U) |
        (requires { requires std::same_as<decltype(&T::update), Inherited>; } ? 0U : 4U) |
        (requires { requires std::same_as<decltype(&T::late_update), Inherited>; } ? 0U : 8U) |
        (requires { requires std::same_as<decltype(&T::on_enable), Inherited>; } ? 0U : 16U) |
        (requires { requires std::same_as<decltype(&T::on_disable), Inherited>; } ? 0U : 16U);

    const auto make = [&]([[maybe_unused]] detail::BehaviourBlock& block) {
        if constexpr (detail::AllocatesItself<T>) {
            return new T(std::forward<Args>(args)...);
        } else {
            block.reset(detail::allocate_block(detail::current_heap(), sizeof(T), alignof(T)));
            return ::new (block.get()) T(std::forward<Args>(args)...);
        }
    };
    detail::create_behaviour(*this, make, callbacks, holder, spawned);
}

template <class T, class... Args>
BehaviourPtr<T> Scheduler::create(Args&&... args) {
    BehaviourPtr<T> made;
    make_behaviour<T>(made.behaviour_, nullptr, std::forward<Args>(args)...);
    return made;
}

template <class T, class... Args>
BehaviourRef<T> Scheduler::spawn(Args&&... args) {
    BehaviourPtr<T> until_spawned;
    BehaviourRef<T> made;
    make_behaviour<T>(until_spawned.behaviour_, &made.life_, std::forward<Args>(args)...);
    return made;
}
/// @endcond

}  // namespace weft
