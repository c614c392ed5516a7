#pragma once

#include <weft/base/process.hpp>

#include <atomic>
#include <memory>

namespace weft::detail {

// The process's one T, which has threads of its own.
//
// At exit, or when its library is unloaded, its close() is called. It is never destroyed, since a later
// static's destructor may still ask for it. In the child of a fork(), which has none of those threads, its
// disown() is called, and a new one is made when it is next asked for.
template <class T>
class Service {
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

    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;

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

}  // namespace weft::detail
