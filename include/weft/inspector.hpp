#pragma once

#include <weft/scheduler.hpp>

#include <memory>

namespace weft {

/// A Dear ImGui window that shows a scheduler's owners and coroutines, and can pause, stop and skip them.
///
/// Its code is one source file, `inspector.cpp`, which a game compiles with its own ImGui. From when it is
/// made it keeps the latest errors. It measures processor time only while it is being drawn.
class Inspector {
public:
    /// It may be destroyed after `scheduler`, but not drawn.
    explicit Inspector(Scheduler& scheduler);
    Inspector(const Inspector&) = delete;
    Inspector& operator=(const Inspector&) = delete;
    /// Stops observing.
    ~Inspector();

    /// Call it between `ImGui::NewFrame()` and `ImGui::Render()`, on the scheduler's thread. With `open`, the
    /// window has a button that sets that to false, and is not drawn while it is.
    void draw(bool* open = nullptr);

private:
    class Window;

    std::unique_ptr<Window> window_;
};

}  // namespace weft
