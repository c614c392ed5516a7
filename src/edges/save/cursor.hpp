#pragma once

#include "edges/save/record.hpp"

namespace weft::detail::save {

// Where one coroutine is. It is a CoroutineLocal, so the child of a scope begins in its starter's step.
struct Cursor {
    Cursor() = default;
    Cursor(const Cursor& starters);
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor();

    [[nodiscard]] std::string describe_position() const {
        return place != nullptr ? place->path() : std::string();
    }

    std::shared_ptr<Script> script;
    std::shared_ptr<Node> place;  // null outside Progress::run
    std::shared_ptr<User> user;
};

}  // namespace weft::detail::save
