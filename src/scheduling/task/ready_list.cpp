#include "scheduling/task/ready_list.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail {

alignas(Task) constinit HotTask ReadyList::gap(&gap);
constinit HotTask* const ReadyList::only_gap = &gap;

void ReadyList::reserve(std::size_t count) {
    if (count <= room_) return;
    // One share for gaps, so that closing them is rare, and one for unchecked pushes.
    decltype(items_) grown(new HotTask*[3 * count + lookahead + 1]);
    if (items_ != nullptr) std::copy_n(items_.get(), size_, grown.get());
    items_ = std::move(grown);
    room_ = static_cast<std::uint32_t>(count);
}

void ReadyList::append(ReadyList& other) noexcept {
    if (empty()) {
        clear();
        return std::swap(*this, other);
    }
    while (Task* task = other.pop()) push(*task);
}

HotTask* const* ReadyList::seal() noexcept {
    std::fill_n(items_.get() + size_, lookahead + 1, &gap);
    return items_.get() + head_;
}

void ReadyList::close_gaps() noexcept {
    const std::uint32_t first = head_;
    const std::uint32_t end = size_;
    clear();
    for (std::uint32_t at = first; at != end; ++at) {
        if (items_[at] != &gap) push_unchecked(*items_[at]);
    }
}

}  // namespace weft::detail
