#pragma once

#include <weft/detail/destroyed_objects.hpp>
#include <weft/lowlevel.hpp>

#include <memory>

namespace weft::detail {

struct InListener;
struct InSource;

// Values that a source, such as a Signal, sent to a coroutine while that was being woken. The coroutine keeps
// them until it is next suspended, so they reach it only if it goes straight back to the source. A child that
// finishes leaves its own to its caller.
struct Backlog : Link<InListener>, Link<InSource>, OnHeap {
    Backlog() noexcept = default;
    Backlog(const Backlog&) = delete;
    Backlog& operator=(const Backlog&) = delete;
    virtual ~Backlog();

    // For the source's destructor. Its listener may still come back, and then finds a note in its place.
    void outlive_source() noexcept;

    const void* source = nullptr;
    bool source_is_gone = false;
};

inline destroyed_objects::Site site_of_source(const void* source) noexcept {
    return {source, destroyed_objects::Kind::Signal};
}

// That of the waker's coroutine or, once that has been resumed, the current one.
[[nodiscard]] Heap* heap_of(const Waker& waker) noexcept;
// Gives it to the calling coroutine.
void keep_backlog(std::unique_ptr<Backlog> backlog) noexcept;
// Takes one from the calling coroutine, or from one that it is a part of and that has not waited since it
// started it. Null if there is none.
[[nodiscard]] Backlog* take_backlog(const void* source, bool source_is_gone) noexcept;

}  // namespace weft::detail
