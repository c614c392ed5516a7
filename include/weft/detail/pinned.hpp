#pragma once

namespace weft::detail {

// A base for a class whose objects can be neither copied nor moved. One that has a Link or a List needs none.
struct Pinned {
    Pinned() = default;
    Pinned(const Pinned&) = delete;
    Pinned& operator=(const Pinned&) = delete;
};

}  // namespace weft::detail
