#pragma once

// What keeps state that is shared by the whole process safe across fork(), exit() and unloading.

#include <weft/detail/pinned.hpp>

#include <atomic>
#include <memory>
#include <mutex>

namespace weft::detail {

// A static that is never destroyed, for what other statics' destructors and other threads may still use
// while the process exits.
template <class T>
union Immortal {
    T value;

    constexpr Immortal() : value() {}
    Immortal(const Immortal&) = delete;
    Immortal& operator=(const Immortal&) = delete;
    ~Immortal() {}  // A defaulted one would be deleted.
};

// A thread that holds the lock of one of these may take only those that follow it.
enum class Shared {
    Simulations,
    Network,
    Workers,
    Operations,
    Schedulers,
    Symbols,
    Stacks,
    Sanitizers,
    Small
};

// fork() takes all of these first, so the child never finds one locked. They are never destroyed.
std::mutex& process_mutex(Shared what) noexcept;

// Has `function` called in the child of every later fork(), with the locks above free.
void after_fork_in_child(void (*function)() noexcept) noexcept;

// Has `function` called once, when this thread ends, calls exit() or unloads the library that weft is in.
// A thread_local's destructor would keep that library loaded.
void at_thread_exit(void (*function)() noexcept) noexcept;

// Set when exit() is called from background work. The other threads then go on while statics are destroyed.
void note_exit_from_worker() noexcept;
[[nodiscard]] bool is_exiting_from_worker() noexcept;

// ThreadSanitizer does not see the atomics of a weft that was built without it.
namespace race_detector {
[[nodiscard]] bool active() noexcept;
// These go before a store that publishes the user's data, and after the load that finds it.
void publish(const void* atomic) noexcept;
void receive(const void* atomic) noexcept;
}  // namespace race_detector

// The process's one T, which has threads of its own.
//
// At exit, or when its library is unloaded, its close() is called. It is never destroyed, since a later
// static's destructor may still ask for it. In the child of a fork(), which has none of those threads, its
// disown() is called, and a new one is made when it is next asked for.
template <class T>
class Service : Pinned {
public:
    static T& get() {
        static const Service closer;
        if (T* current = current_) return *current;
        auto made = std::make_unique<T>();
        T* found = nullptr;
        return current_.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
    }

    // Null if it has not been made.
    static T* find() noexcept { return current_; }

private:
    Service() noexcept {
        after_fork_in_child([]() noexcept {
            T* old = current_.exchange(nullptr);
            if (old == nullptr) return;
            disowned_ = old;
            old->disown();
        });
    }
    ~Service() {
        if (T* current = current_) current->close();
    }

    static inline std::atomic<T*> current_{nullptr};
    static inline T* volatile disowned_ = nullptr;  // so that it is not taken for a leak
};

// A shared pointer to the user's data that any thread may be the last to drop. ThreadSanitizer does not see
// the counting in a weft that was built without it, so while it is active a lock orders the drops.
template <class T>
class SharedAcrossThreads : public std::shared_ptr<T> {
public:
    SharedAcrossThreads(std::shared_ptr<T> pointer = nullptr) noexcept
        : std::shared_ptr<T>(std::move(pointer)) {}
    SharedAcrossThreads(const SharedAcrossThreads&) noexcept = default;
    SharedAcrossThreads(SharedAcrossThreads&&) noexcept = default;
    SharedAcrossThreads& operator=(SharedAcrossThreads other) noexcept {
        this->swap(other);
        return *this;
    }

    ~SharedAcrossThreads() {
        if (!race_detector::active()) return;
        const std::scoped_lock lock(process_mutex(Shared::Sanitizers));
        if (this->use_count() > 1) this->reset();  // The last one destroys the data with the lock free.
    }
};

}  // namespace weft::detail
