#include "faults/allocator.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace weft::test {
namespace {

constinit thread_local Usage used;
constinit thread_local Shortage* shortage = nullptr;

void* try_allocate(std::size_t size, std::align_val_t alignment = std::align_val_t{16}) noexcept {
    void* block = nullptr;
    ++used.allocations;
    const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
    if (Shortage::refuses(Resource::Heap) || posix_memalign(&block, boundary, size) != 0) return nullptr;
    ++used.live_blocks;
    used.live_bytes += static_cast<std::int64_t>(malloc_usable_size(block));
    return block;
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

void give_back(void* block) noexcept {
    if (block == nullptr) return;
    --used.live_blocks;
    used.live_bytes -= static_cast<std::int64_t>(malloc_usable_size(block));
    std::free(block);
}

template <class... Args>
long try_call(long number, Args... args) noexcept {
    ++used.system_calls;
    if (!Shortage::refuses(Resource::SystemCalls)) return syscall(number, args...);
    errno = ENOMEM;
    return -1;
}

}  // namespace

Usage usage() noexcept { return used; }

// A std::thread would allocate.
void go_on_in_another_thread(void (*function)(void*) noexcept, void* argument) noexcept {
    auto body = [&, &usage_there = used, shortage_there = shortage] {
        used = usage_there;
        shortage = shortage_there;
        function(argument);
        usage_there = used;
        shortage = nullptr;
    };
    const auto enter = [](void* call) -> void* { return (*static_cast<decltype(body)*>(call))(), nullptr; };
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, enter, &body) != 0 || pthread_join(thread, nullptr) != 0)
        std::abort();
}

Shortage::Shortage(Resource resource, int granted, bool for_good) noexcept
    : resource_(resource), granted_(granted), for_good_(for_good) {
    shortage = this;
}

Shortage::~Shortage() { shortage = nullptr; }

bool Shortage::refuses(Resource resource) noexcept {
    if (shortage == nullptr || shortage->resource_ != resource) return false;
    if (shortage->struck_) return shortage->for_good_;
    shortage->struck_ = shortage->granted_-- == 0;
    return shortage->struck_;
}

}  // namespace weft::test

using std::align_val_t;
using std::nothrow_t;
using std::size_t;
using weft::test::give_back;
using weft::test::or_throw;
using weft::test::try_allocate;
using weft::test::try_call;
using weft::test::used;

// A sanitizer supplies every form by itself, so none can be left to call another.
void* operator new(size_t size) { return or_throw(try_allocate(size)); }
void* operator new[](size_t size) { return or_throw(try_allocate(size)); }
void* operator new(size_t size, align_val_t alignment) { return or_throw(try_allocate(size, alignment)); }
void* operator new[](size_t size, align_val_t alignment) { return or_throw(try_allocate(size, alignment)); }
void* operator new(size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void operator delete(void* block) noexcept { give_back(block); }
void operator delete[](void* block) noexcept { give_back(block); }
void operator delete(void* block, size_t) noexcept { give_back(block); }
void operator delete[](void* block, size_t) noexcept { give_back(block); }
void operator delete(void* block, align_val_t) noexcept { give_back(block); }
void operator delete[](void* block, align_val_t) noexcept { give_back(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { give_back(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { give_back(block); }

// The C library calls its own, so these see only weft's.
extern "C" {

void* mmap(void* hint, size_t size, int protection, int flags, int file, off_t offset) noexcept {
    const long start = try_call(SYS_mmap, hint, size, long{protection}, long{flags}, long{file}, offset);
    if (start != -1) used.mapped_bytes += static_cast<std::int64_t>(size);
    return reinterpret_cast<void*>(start);
}

int munmap(void* start, size_t size) noexcept {
    used.mapped_bytes -= static_cast<std::int64_t>(size);
    return static_cast<int>(syscall(SYS_munmap, start, size));
}

int madvise(void* start, size_t size, int advice) noexcept {
    return static_cast<int>(try_call(SYS_madvise, start, size, long{advice}));
}

int mprotect(void* start, size_t size, int protection) noexcept {
    return static_cast<int>(try_call(SYS_mprotect, start, size, long{protection}));
}
}
