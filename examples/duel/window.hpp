#pragma once

#include "match.hpp"

#include <memory>
#include <optional>

namespace duel {

struct Keys {
    Input input{};
    bool rewinds = false;
};

class Window {
public:
    // Throws if there is no screen, or the duel was built without SDL2.
    static std::unique_ptr<Window> open();
    virtual ~Window() = default;

    // Waits for the next frame. Gives nothing once the window has been closed.
    virtual std::optional<Keys> show(const View& view, std::span<const Spark> sparks) = 0;
};

}  // namespace duel
