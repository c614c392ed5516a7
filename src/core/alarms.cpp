#include "core/alarms.hpp"

#include <bit>

namespace weft::detail {
namespace {

constexpr std::size_t unwanted_allowance = 16;
constexpr std::size_t batch = 32;
constexpr std::size_t cached_waits = 128;  // This many are near enough without prefetching.

constexpr auto earlier = [](const auto& a, const auto& b) {
    return a.key != b.key ? a.key < b.key : a.order < b.order;
};

template <class Iterator>
void put_in_order(Iterator first, Iterator last) noexcept {
    if (!std::is_sorted(first, last, earlier)) std::sort(first, last, earlier);
}

// Visits the lowest bit first.
template <class Visit>
void for_each_bit(std::uint64_t bits, Visit visit) noexcept {
    for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

}  // namespace

WEFT_NOINLINE void AlarmQueue::reserve(std::size_t count) {
    if (count <= room_) return;
    constexpr std::size_t bucket_count = std::size_t{level_count} * digits;
    if (buckets_ == nullptr) buckets_.reset(new Bucket[bucket_count]);
    due_.reserve(count);
    // Each bucket may end in a part-filled block, and so may one being emptied.
    const std::size_t most_filed = 2 * count + unwanted_allowance;
    blocks_.reserve(most_filed / block_size + std::min(most_filed, bucket_count) + 3);
    room_ = count;
}

WEFT_ALWAYS_INLINE inline void AlarmQueue::add_block(Place place) noexcept {
    std::uint32_t fresh = free_;
    if (fresh == none) [[unlikely]] {
        fresh = static_cast<std::uint32_t>(blocks_.size());
        WEFT_ASSERT(fresh < blocks_.capacity());
        blocks_.emplace_back();
    } else {
        free_ = blocks_[fresh].next;
    }
    blocks_[fresh].next = none;
    Bucket& bucket = buckets_[place.index()];
    ((filled_[place.level] >> place.digit & 1U) != 0 ? blocks_[bucket.last].next : bucket.first) = fresh;
    bucket.last = fresh;
    bucket.used = 0;
    filled_[place.level] |= std::uint64_t{1} << place.digit;
    levels_ |= 1U << place.level;
}

WEFT_ALWAYS_INLINE inline void AlarmQueue::file(const Entry& entry) noexcept {
    const std::uint64_t key = std::max(entry.key, base_);
    const auto level = static_cast<unsigned>(63 - std::countl_zero((key ^ base_) | 1U)) / digit_bits;
    const Place place{level, static_cast<unsigned>(key >> (level * digit_bits)) % digits};
    Bucket& bucket = buckets_[place.index()];
    if ((filled_[level] >> place.digit & 1U) == 0 || bucket.used == block_size) add_block(place);
    blocks_[bucket.last].entries[bucket.used++] = entry;
    ++filed_;
}

void AlarmQueue::file_anew(std::uint32_t index) noexcept {
    Slot& slot = (*table_)[index];
    slot.filed_in = id_;
    slot.filed_key = slot.key;
    ++slot.stamp;
    if (filed_ >= 2 * live_ + unwanted_allowance) [[unlikely]]
        drop_unwanted();
    file({slot.key, index, slot.stamp});
}

// `visit` may file an entry again.
template <class Visit>
void AlarmQueue::empty_bucket(Place place, Visit visit) noexcept {
    filled_[place.level] &= ~(std::uint64_t{1} << place.digit);
    if (filled_[place.level] == 0) levels_ &= ~(1U << place.level);
    const Bucket bucket = buckets_[place.index()];
    for (std::uint32_t at = bucket.first; at != none;) {
        Block& block = blocks_[at];
        if (block.next != none) prefetch_lines(&blocks_[block.next], sizeof(Block) / 64 + 1);
        const std::uint32_t size = at == bucket.last ? bucket.used : block_size;
        filed_ -= size;
        for (std::uint32_t item = 0; item < size; ++item) visit(block.entries[item]);
        const std::uint32_t following = std::exchange(block.next, free_);
        free_ = std::exchange(at, following);
    }
}

// The caller must drop an entry that is not wanted.
WEFT_ALWAYS_INLINE inline bool AlarmQueue::is_wanted(const Entry& entry) noexcept {
    if (!is_current(entry)) return false;
    Slot& slot = (*table_)[entry.slot];
    if (slot.alarm == WaitTable::Alarm::None) slot.filed_in = 0;
    return slot.filed_in != 0;
}

WEFT_NOINLINE void AlarmQueue::drop_unwanted() noexcept {
    for_each_bit(levels_, [this](unsigned level) {
        for_each_bit(filled_[level], [this, level](unsigned digit) {
            empty_bucket({level, digit}, [this](const Entry& entry) {
                if (is_wanted(entry)) file(entry);
            });
        });
    });
}

WEFT_ALWAYS_INLINE inline void AlarmQueue::list_as_due(std::uint32_t index) noexcept {
    Slot& slot = (*table_)[index];
    slot.alarm = WaitTable::Alarm::Due;
    slot.filed_in = 0;
    due_.push_back(
        {{slot.key, index, ++slot.stamp}, slot.turn != 0 ? slot.turn : slot.ticket | std::uint64_t{1} << 63});
}

void AlarmQueue::add_due(const Registration& wait) {
    if (live_ == room_) reserve(2 * room_ + 2);
    if (due_.size() == due_.capacity()) due_.reserve(2 * due_.size());
    ++live_;
    list_as_due(wait.slot);
    due_is_jumbled_ = true;
}

void AlarmQueue::sort_due() noexcept {
    if (!std::exchange(due_is_jumbled_, false)) return;
    put_in_order(due_.begin() + static_cast<std::ptrdiff_t>(next_), due_.end());
}

AlarmQueue::Place AlarmQueue::lowest_place() const noexcept {
    const auto level = static_cast<unsigned>(std::countr_zero(levels_));
    return {level, static_cast<unsigned>(std::countr_zero(filled_[level]))};
}

std::uint64_t AlarmQueue::least_key(Place place) const noexcept {
    const unsigned shift = place.level * digit_bits;
    return ((base_ >> shift) / digits * digits + place.digit) << shift;
}

std::uint64_t AlarmQueue::earliest_key() const noexcept {
    return levels_ != 0 ? least_key(lowest_place()) : ~std::uint64_t{0};
}

// Whether the bucket is large, and seems out of order.
bool AlarmQueue::is_jumbled(Place place) const noexcept {
    const Block& block = blocks_[buckets_[place.index()].first];
    const bool is_large = block.next != none && blocks_[block.next].next != none &&
                          blocks_[blocks_[block.next].next].next != none;
    return is_large && !std::ranges::is_sorted(block.entries, {}, &Entry::key);
}

void AlarmQueue::collect(std::uint64_t key) noexcept {
    key = std::max(key, collected_);
    const std::uint64_t stride = key - std::exchange(collected_, key);
    earliest_key() <= key ? make_due(key, stride) : static_cast<void>(base_ = key);
}

// Buckets come in the order of their keys, so each is sorted alone. Only alarms that are still due from an
// earlier frame can be out of order after that.
WEFT_NOINLINE void AlarmQueue::make_due(std::uint64_t key, std::uint64_t stride) noexcept {
    due_.erase(due_.begin(), due_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
    if (due_.size() + live_ > due_.capacity())
        std::erase_if(due_, [this](const Due& old) { return !is_current(old); });
    const std::size_t older = due_.size();
    std::uint64_t last_base = key;
    while (last_base == key && earliest_key() <= key) {
        const Place place = lowest_place();
        base_ = least_key(place);
        if (place.level != 0 && is_jumbled(place)) {
            // Filing them a level down is most of a sort, with no branch to mispredict.
            empty_bucket(place, [this, key](const Entry& entry) {
                if (entry.key <= key) WEFT_PREFETCH(&(*table_)[entry.slot]);
                file(entry);
            });
            continue;
        }
        const std::uint64_t greatest = base_ + (std::uint64_t{1} << (place.level * digit_bits)) - 1;
        const std::uint64_t limit = std::min(key, greatest);
        // What will be due in a frame or two stays together, since the base stops short of its bucket.
        if (greatest > key && greatest - key < 2 * stride) last_base = base_ - 1;
        base_ = std::min(limit, last_base);
        const auto start = static_cast<std::ptrdiff_t>(due_.size());
        empty_bucket(place, [this, limit](Entry entry) {
            if (entry.key <= limit) {
                if (!is_wanted(entry)) return;
                Slot& slot = (*table_)[entry.slot];
                if (slot.key <= limit) return list_as_due(entry.slot);
                entry.key = slot.filed_key = slot.key;
            }
            file(entry);
        });
        put_in_order(due_.begin() + start, due_.end());
    }
    base_ = last_base;
    if (older != 0 && older != due_.size() && earlier(due_[older], due_[older - 1])) {
        put_in_order(due_.begin(), due_.end());
    }
}

// A prefetch that misses the TLB holds up what follows it until the page is found, so those are issued a
// batch at a time, for the page walks to overlap. Each stage needs what the one before it fetched: the wait,
// then its coroutine, and the frames. Inlined, since GCC drops a call that only prefetches.
WEFT_ALWAYS_INLINE inline void AlarmQueue::prefetch_ahead() const noexcept {
    const auto wait_at = [this](std::size_t at) {
        return at < due_.size() ? (*table_)[due_[at].slot].registration : nullptr;
    };
    if (next_ % batch == 0) {
        const std::size_t end = std::min(next_ + 2 * batch, due_.size());
        for (std::size_t at = next_ == 0 ? 0 : next_ + batch; at < end; ++at) WEFT_PREFETCH(wait_at(at));
    }
    if (const Registration* wait = wait_at(next_ + 4)) prefetch_lines(wait->task, Task::hot_lines);
    if (const Registration* wait = wait_at(next_ + 2)) prefetch_wait_frames(*wait->task, 6);
}

Registration* AlarmQueue::next() noexcept {
    while (has_due()) {
        if (live_ > cached_waits) prefetch_ahead();
        const Due& alarm = due_[next_++];
        if (!is_current(alarm)) continue;
        Slot& slot = (*table_)[alarm.slot];
        slot.alarm = WaitTable::Alarm::None;
        --live_;
        return slot.registration;
    }
    return nullptr;
}

void AlarmQueue::shrink() noexcept {
    if (live_ == 0) *this = AlarmQueue(*table_);
}

}  // namespace weft::detail
