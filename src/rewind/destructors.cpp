#include "rewind/destructors.hpp"

#include <weft/detail/compiler.hpp>

#include <memory>
#include <utility>

namespace weft::detail::rewind {
namespace {

struct Destructor {
    void (*function)(void*);
    void* object;
    Destructor* older;
};
constinit Destructor* of_statics = nullptr;
constinit Destructor* of_thread_locals = nullptr;

}  // namespace

void add_destructor(Storage storage, void (*function)(void*), void* object) noexcept {
    Destructor*& newest = storage == Storage::Static ? of_statics : of_thread_locals;
    newest = new Destructor{function, object, newest};
}

void run_destructors(bool is_own_thread) noexcept {
    for (;;) {
        Destructor*& newest = is_own_thread && of_thread_locals != nullptr ? of_thread_locals : of_statics;
        if (newest == nullptr) return;
        const std::unique_ptr<Destructor> next(std::exchange(newest, newest->older));
        next->function(next->object);
    }
}

// The linker sends a simulation's calls here, whether or not it is sealed.
extern "C" WEFT_USED int __wrap___cxa_thread_atexit(void (*function)(void*), void* object,
                                                    void* /*library*/) noexcept {
    return add_destructor(Storage::ThreadLocal, function, object), 0;
}

}  // namespace weft::detail::rewind
