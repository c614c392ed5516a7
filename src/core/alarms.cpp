#include "core/alarms.hpp"

namespace weft::detail {
namespace {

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

// Gives it room for `count`, keeping the first `used`. The rest stays untouched until it is needed.
template <class T>
void enlarge(Heap* heap, Array<T>& array, std::size_t used, std::size_t count) {
    Array<T> larger = make_array<T>(heap, count);
    std::copy_n(array.get(), used, larger.get());
    array = std::move(larger);
}

}  // namespace

void WaitTable::shrink() noexcept {
    while (!waits_.empty() && waits_.back() == nullptr) waits_.pop_back(), slots_.pop_back();
    free_ = none;
    for (auto slot = static_cast<std::uint32_t>(size()); slot-- != 0;) {
        if (waits_[slot] == nullptr) slots_[slot].next_free = std::exchange(free_, slot);
    }
    try {
        slots_.shrink_to_fit();
        waits_.shrink_to_fit();
    } catch (const std::bad_alloc&) {  // They keep their room.
    }
}

WEFT_NOINLINE void AlarmQueue::reserve(std::size_t count) {
    if (count <= room_) return;
    constexpr std::size_t bucket_count = std::size_t{level_count} * digits;
    if (buckets_ == nullptr) buckets_ = make_array<Bucket>(table_->heap(), bucket_count);
    reserve_due(count);
    // Each bucket may end in a part-filled block, and so may one being emptied.
    const std::size_t most_filed = 2 * count + unwanted_allowance;
    enlarge(table_->heap(), entries_, entries_used_,
            (most_filed / link_place + std::min(most_filed, bucket_count) + 3) * block_size);
    room_ = count;
}

void AlarmQueue::reserve_due(std::size_t count) {
    if (count <= due_room_) return;
    enlarge(table_->heap(), due_, due_count_, count);
    due_room_ = count;
}

// Gives the place of its first entry.
WEFT_NOINLINE std::uint32_t AlarmQueue::add_block(unsigned index) noexcept {
    const std::uint32_t fresh = free_ != none ? std::exchange(free_, entries_[free_ + link_place].slot)
                                              : std::exchange(entries_used_, entries_used_ + block_size);
    Bucket& bucket = buckets_[index];
    (bucket.first != none ? entries_[bucket.end].slot : bucket.first) = fresh;
    filled_[index / digits] |= std::uint64_t{1} << index % digits;
    levels_ |= 1U << index / digits;
    return fresh;
}

// `visit` may file an entry again.
template <class Visit>
void AlarmQueue::empty_bucket(BucketIndex place, Visit visit) noexcept {
    filled_[place.level] &= ~(std::uint64_t{1} << place.digit);
    if (filled_[place.level] == 0) levels_ &= ~(1U << place.level);
    const Bucket bucket = std::exchange(buckets_[place.index()], {});
    for (std::uint32_t block = bucket.first; block != none;) {
        Entry* const first = &entries_[block];
        const bool is_last = bucket.end - block < block_size;
        const std::uint32_t following = is_last ? none : first[link_place].slot;
        if (!is_last) prefetch_lines(&entries_[following], block_size * sizeof(Entry) / 64);
        const std::uint32_t size = is_last ? bucket.end - block : link_place;
        filed_ -= size;
        for (const Entry& entry : std::span(first, size)) visit(entry);
        first[link_place].slot = std::exchange(free_, block);
        block = following;
    }
}

// The caller must drop an entry that is not wanted.
WEFT_ALWAYS_INLINE bool AlarmQueue::is_wanted(const Entry& entry, Slot& slot) noexcept {
    if (slot.stamp != entry.stamp) return false;
    if (slot.alarm != WaitTable::Alarm::None) return true;
    slot.filed_in = 0;
    return false;
}

WEFT_NOINLINE void AlarmQueue::drop_unwanted() noexcept {
    for_each_bit(levels_, [this](unsigned level) {
        for_each_bit(filled_[level], [this, level](unsigned digit) {
            empty_bucket({level, digit}, [this](const Entry& entry) {
                if (is_wanted(entry, (*table_)[entry.slot])) file(entry.key, entry.slot, entry.stamp);
            });
        });
    });
}

WEFT_ALWAYS_INLINE void AlarmQueue::list_as_due(Slot& slot, std::uint32_t index) noexcept {
    WEFT_ASSERT(due_count_ < due_room_);
    DueEntry& due = due_[due_count_++];
    due.key = slot.key;
    due.slot = index;
    due.stamp = ++slot.stamp;
    due.order = slot.order;
    slot.alarm = WaitTable::Alarm::Due;
    slot.filed_in = 0;
}

void AlarmQueue::add_due(const Registration& wait) {
    if (!has_room()) reserve(2 * room_ + 2);
    if (due_count_ == due_room_) reserve_due(2 * due_room_);
    Slot& slot = count_in(wait);
    if (wait.trigger == Trigger::Phase) slot.key = 0;  // If it was a plain wait, its slot has an older key.
    list_as_due(slot, wait.slot);
    due_is_jumbled_ = true;
}

void AlarmQueue::sort_due() noexcept {
    if (std::exchange(due_is_jumbled_, false)) put_in_order(due_.get() + next_, due_.get() + due_count_);
}

AlarmQueue::BucketIndex AlarmQueue::lowest_place() const noexcept {
    const auto level = static_cast<unsigned>(std::countr_zero(levels_));
    return {level, static_cast<unsigned>(std::countr_zero(filled_[level]))};
}

std::uint64_t AlarmQueue::least_key(BucketIndex place) const noexcept {
    const unsigned shift = place.level * digit_bits;
    return ((base_ >> shift) / digits * digits + place.digit) << shift;
}

std::uint64_t AlarmQueue::earliest_key() const noexcept {
    return levels_ != 0 ? least_key(lowest_place()) : ~std::uint64_t{0};
}

// Whether the bucket is large, and seems out of order.
bool AlarmQueue::is_jumbled(BucketIndex place) const noexcept {
    const Bucket& bucket = buckets_[place.index()];
    std::uint32_t block = bucket.first;
    for (int full_blocks = 0; full_blocks != 3; ++full_blocks, block = entries_[block + link_place].slot) {
        if (bucket.end - block < block_size) return false;
    }
    return !std::ranges::is_sorted(std::span(&entries_[bucket.first], link_place), {}, &Entry::key);
}

void AlarmQueue::collect(std::uint64_t key) noexcept {
    key = std::max(key, collected_);
    const std::uint64_t stride = key - std::exchange(collected_, key);
    earliest_key() <= key ? make_due(key, stride) : static_cast<void>(base_ = key);
}

// Buckets come in the order of their keys, so each is sorted alone. Only alarms that are still due from an
// earlier frame can be out of order after that.
WEFT_NOINLINE void AlarmQueue::make_due(std::uint64_t key, std::uint64_t stride) noexcept {
    DueEntry* const due = due_.get();
    std::size_t older = 0;
    for (const DueEntry& old : std::span(due + std::exchange(next_, 0), due + due_count_)) {
        if (is_current(old)) due[older++] = old;
    }
    due_count_ = older;
    std::uint64_t last_base = key;
    while (last_base == key && earliest_key() <= key) {
        const BucketIndex place = lowest_place();
        base_ = least_key(place);
        if (place.level != 0 && is_jumbled(place)) {
            // Filing them a level down is most of a sort, with no branch to mispredict.
            empty_bucket(place, [this, key](const Entry& entry) {
                if (entry.key <= key) WEFT_PREFETCH(&(*table_)[entry.slot]);
                file(entry.key, entry.slot, entry.stamp);
            });
            continue;
        }
        const std::uint64_t greatest = base_ + (std::uint64_t{1} << (place.level * digit_bits)) - 1;
        const std::uint64_t limit = std::min(key, greatest);
        // If the rest is due within two frames, keep the base below this bucket so that it is not split.
        if (greatest > key && greatest - key < 2 * stride) last_base = base_ - 1;
        base_ = std::min(limit, last_base);
        const std::size_t start = due_count_;
        empty_bucket(place, [this, limit](const Entry& entry) {
            std::uint64_t later_key = entry.key;
            if (later_key <= limit) {
                Slot& slot = (*table_)[entry.slot];
                if (!is_wanted(entry, slot)) return;
                if (slot.key <= limit) return list_as_due(slot, entry.slot);
                later_key = slot.filed_key = slot.key;
            }
            file(later_key, entry.slot, entry.stamp);
        });
        put_in_order(due + start, due + due_count_);
    }
    base_ = last_base;
    if (older != 0 && older != due_count_ && earlier(due[older], due[older - 1]))
        put_in_order(due, due + due_count_);
}

// A prefetch that misses the TLB holds up what follows it until the page is found, so those are issued a
// batch at a time, for the page walks to overlap.
WEFT_NOINLINE void AlarmQueue::prefetch_batch() const noexcept {
    WEFT_SIDE_EFFECT();
    const std::size_t end = std::min(next_ + 2 * prefetched_together, due_count_);
    for (std::size_t at = next_ == 0 ? 0 : next_ + prefetched_together; at < end; ++at) {
        prefetch_task_of(table_->wait_in(due_[at].slot));
    }
}

bool AlarmQueue::shrink() noexcept {
    if (live_ == 0) *this = AlarmQueue(*table_);
    return live_ == 0;
}

}  // namespace weft::detail
