#pragma once

#include <weft/detail/memory.hpp>

#include <algorithm>
#include <cstdint>

namespace weft::detail {

template <class T>
struct Keyed {
    std::uint64_t key;
    T* item;  // null for a gap
};

// Entries in the order of their keys, which must rise. Removing one leaves a gap, so that any may come or go
// while for_each() is under way. An Entry is a Keyed, or derives from one.
template <class Entry>
class GappedArray {
public:
    explicit GappedArray(Heap* heap) noexcept : entries_(heap) {}

    [[nodiscard]] bool empty() const noexcept { return entries_.size() == gaps_; }

    void add(const Entry& entry) {
        close_gaps();
        entries_.push_back(entry);
    }

    // Null if there is none. The pointer is good until the next add() or for_each().
    [[nodiscard]] Entry* find(std::uint64_t key) noexcept {
        const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
        return found != entries_.end() && found->key == key && found->item != nullptr ? &*found : nullptr;
    }

    void remove(std::uint64_t key) noexcept {
        Entry* entry = find(key);
        if (entry == nullptr) return;
        entry->item = nullptr;
        ++gaps_;
    }

    // Those that are added meanwhile are left out. `visit` must not throw.
    template <class Visit>
    void for_each(Visit visit) noexcept {
        if (entries_.empty()) return;
        ++readers_;
        for (std::size_t at = 0, end = entries_.size(); at != end; ++at) {
            if (entries_[at].item != nullptr) visit(entries_[at]);
        }
        --readers_;
        close_gaps();
    }

private:
    void close_gaps() noexcept {
        if (readers_ != 0 || 2 * gaps_ <= entries_.size()) return;
        std::erase_if(entries_, [](const Entry& entry) { return entry.item == nullptr; });
        gaps_ = 0;
    }

    Vector<Entry> entries_;
    std::size_t gaps_ = 0;
    unsigned readers_ = 0;
};

}  // namespace weft::detail
