#include "scheduling/wait/alarm_queue.hpp"

#include "scheduling/task/task.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace weft::detail {
namespace {

constexpr std::size_t stale_allowance = 64;
constexpr std::size_t most_few = 16;
constexpr std::size_t batch = 32;
constexpr std::size_t cached_waits = 128;  // This many are near enough without prefetching.

constexpr auto earlier = [](const AlarmQueue::Alarm& a, const AlarmQueue::Alarm& b) {
    return a.key != b.key ? a.key < b.key : a.order < b.order;
};

template <class Iterator>
void put_in_order(Iterator first, Iterator last) noexcept {
    if (!std::is_sorted(first, last, earlier)) std::sort(first, last, earlier);
}

// Lowest first.
template <class Visit>
void for_each_bit(std::uint64_t bits, Visit visit) noexcept {
    for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

}  // namespace

WEFT_ALWAYS_INLINE inline AlarmQueue::Place AlarmQueue::place_of(std::uint64_t key) const noexcept {
    key = std::max(key, base_);
    const auto level = static_cast<unsigned>(63 - std::countl_zero((key ^ base_) | 1U)) / digit_bits;
    return {level, static_cast<unsigned>(key >> (level * digit_bits)) % digits};
}

WEFT_ALWAYS_INLINE inline void AlarmQueue::add_block(Place place) noexcept {
    std::uint32_t fresh = free_;
    if (fresh == none) [[unlikely]] {
        fresh = static_cast<std::uint32_t>(blocks_.size());
        blocks_.emplace_back();
    } else {
        free_ = blocks_[fresh].next;
    }
    blocks_[fresh].next = none;
    Bucket& bucket = buckets_[place.index()];
    ((filled_[place.level] >> place.digit & 1U) != 0 ? blocks_[bucket.last].next : bucket.first) = fresh;
    bucket.last = fresh;
    bucket.room = block_size;
    filled_[place.level] |= std::uint64_t{1} << place.digit;
    levels_ |= 1U << place.level;
}

WEFT_ALWAYS_INLINE inline void AlarmQueue::file(const Alarm& alarm) noexcept {
    const Place place = place_of(alarm.key);
    Bucket& bucket = buckets_[place.index()];
    if (bucket.room == 0) add_block(place);
    blocks_[bucket.last].alarms[block_size - bucket.room--] = alarm;
    ++filed_;
}

// `visit` may file an alarm again, in the same bucket or on a lower level.
template <class Visit>
void AlarmQueue::empty_bucket(Place place, Visit visit) noexcept {
    filled_[place.level] &= ~(std::uint64_t{1} << place.digit);
    if (filled_[place.level] == 0) levels_ &= ~(1U << place.level);
    const Bucket bucket = std::exchange(buckets_[place.index()], {});
    for (std::uint32_t at = bucket.first; at != none;) {
        Block& block = blocks_[at];
        if (block.next != none) prefetch_lines(&blocks_[block.next], sizeof(Block) / 64);
        const std::uint32_t size = at == bucket.last ? block_size - bucket.room : block_size;
        filed_ -= size;
        for (std::uint32_t item = 0; item < size; ++item) visit(block.alarms[item]);
        const std::uint32_t following = block.next;
        block.next = free_;
        free_ = at;
        at = following;
    }
}

void AlarmQueue::reserve(std::size_t count) {
    if (count <= room_) return;
    due_.reserve(count);
    if (count <= most_few) {
        few_.reserve(count);
    } else {
        // Each bucket may end in a part-filled block, and so may one being emptied.
        const std::size_t most_filed = 2 * count + stale_allowance;
        const std::size_t bucket_count = std::size_t{level_count} * digits;
        blocks_.reserve(most_filed / block_size + std::min(most_filed, bucket_count) + 3);
        buckets_.resize(bucket_count);
        filed_ -= few_.size();
        for (const Alarm& alarm : std::exchange(few_, {})) file(alarm);
    }
    room_ = count;
}

WEFT_NOINLINE void AlarmQueue::make_room() {
    if (live_ == room_) reserve(std::max<std::size_t>(2 * room_, 2));
    if (filed_ < 2 * live_ + stale_allowance) return;
    for_each_bit(levels_, [this](unsigned level) {
        for_each_bit(filled_[level], [this, level](unsigned digit) {
            empty_bucket({level, digit}, [this](const Alarm& old) {
                if (is_live(old)) file(old);
            });
        });
    });
}

WEFT_ALWAYS_INLINE inline AlarmQueue::Alarm AlarmQueue::arm(const Registration& registration,
                                                            std::uint64_t key,
                                                            WaitTable::Alarm state) noexcept {
    ++live_;
    WaitTable::Slot& slot = (*table_)[registration.slot];
    slot.alarm = state;
    const std::uint64_t order = registration.turn != 0 ? registration.turn : registration.ticket + UINT16_MAX;
    return {key, order, registration.slot, slot.stamp};
}

void AlarmQueue::add(const Registration& registration, std::uint64_t key) {
    if (live_ == room_ || filed_ >= 2 * live_ + stale_allowance) [[unlikely]]
        make_room();
    const Alarm alarm = arm(registration, key, WaitTable::Alarm::Pending);
    if (room_ > most_few) return file(alarm);
    if (few_.size() == room_) std::erase_if(few_, [this](const Alarm& old) { return !is_live(old); });
    few_.push_back(alarm);
    filed_ = few_.size();
}

void AlarmQueue::add_due(const Registration& registration, std::uint64_t key) {
    make_room();
    if (due_.size() == due_.capacity()) due_.reserve(2 * due_.size());
    due_.push_back(arm(registration, key, WaitTable::Alarm::Due));
    due_is_jumbled_ = true;
}

AlarmQueue::Place AlarmQueue::lowest_place() const noexcept {
    const auto level = static_cast<unsigned>(std::countr_zero(levels_));
    return {level, static_cast<unsigned>(std::countr_zero(filled_[level]))};
}

std::uint64_t AlarmQueue::least_key(Place place) const noexcept {
    const unsigned shift = place.level * digit_bits;
    return ((base_ >> shift) / digits * digits + place.digit) << shift;
}

// Whether the bucket is large, and seems out of order.
bool AlarmQueue::is_jumbled(Place place) const noexcept {
    const Block& block = blocks_[buckets_[place.index()].first];
    return block.next != none && blocks_[block.next].next != none &&
           !std::ranges::is_sorted(block.alarms, {}, &Alarm::key);
}

std::uint64_t AlarmQueue::earliest_key() const noexcept {
    std::uint64_t key = levels_ != 0 ? least_key(lowest_place()) : ~std::uint64_t{0};
    for (const Alarm& alarm : few_) key = std::min(key, alarm.key);
    return key;
}

// Afterwards so many can be added to those that are due without allocating.
void AlarmQueue::drop_handed_out(std::size_t coming) noexcept {
    due_.erase(due_.begin(), due_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
    if (due_.size() + coming > due_.capacity()) {
        std::erase_if(due_, [this](const Alarm& alarm) { return !is_live(alarm); });
    }
}

void AlarmQueue::collect_few(std::uint64_t key) noexcept {
    if (earliest_key() > key) return;
    drop_handed_out(std::min(filed_, live_));
    std::erase_if(few_, [&](const Alarm& alarm) {
        if (alarm.key > key || !is_live(alarm)) return !is_live(alarm);
        (*table_)[alarm.slot].alarm = WaitTable::Alarm::Due;
        due_.push_back(alarm);
        return true;
    });
    filed_ = few_.size();
    put_in_order(due_.begin(), due_.end());
}

void AlarmQueue::collect_buckets(std::uint64_t key) noexcept {
    key = std::max(key, base_);
    if (least_key(lowest_place()) <= key) make_due(key);
    base_ = key;
}

// Buckets come in the order of their keys, so each is sorted alone. Only alarms that are still due from an
// earlier frame can be out of order after that.
WEFT_NOINLINE void AlarmQueue::make_due(std::uint64_t key) noexcept {
    drop_handed_out(std::min(filed_, live_));
    const std::size_t older = due_.size();
    while (levels_ != 0 && least_key(lowest_place()) <= key) {
        const Place place = lowest_place();
        base_ = least_key(place);
        if (place.level != 0 && is_jumbled(place)) {
            // Filing them a level down is most of a sort, with no branch to mispredict.
            empty_bucket(place, [this](const Alarm& alarm) {
                WEFT_PREFETCH(&(*table_)[alarm.slot]);
                file(alarm);
            });
            continue;
        }
        base_ = std::min(key, base_ + (std::uint64_t{1} << (place.level * digit_bits)) - 1);
        const auto start = static_cast<std::ptrdiff_t>(due_.size());
        empty_bucket(place, [this](const Alarm& alarm) {
            if (alarm.key > base_) {
                file(alarm);
            } else if (is_live(alarm)) {
                (*table_)[alarm.slot].alarm = WaitTable::Alarm::Due;
                due_.push_back(alarm);
            }
        });
        put_in_order(due_.begin() + start, due_.end());
    }
    if (older != 0 && older != due_.size() && earlier(due_[older], due_[older - 1])) {
        put_in_order(due_.begin(), due_.end());
    }
}

void AlarmQueue::sort_due() noexcept {
    if (!std::exchange(due_is_jumbled_, false)) return;
    put_in_order(due_.begin() + static_cast<std::ptrdiff_t>(next_), due_.end());
}

// A prefetch that misses the TLB holds up what follows it until the page is found, so those are issued a
// batch at a time, for the page walks to overlap. Each stage needs what the one before it fetched: the slot,
// then the wait, its coroutine, and the frames. Inlined, since GCC drops a call that only prefetches.
WEFT_ALWAYS_INLINE inline void AlarmQueue::prefetch_ahead() const noexcept {
    const WaitTable& table = *table_;
    if (next_ % batch == 0) {
        const std::size_t end = std::min(2 * batch, due_.size() - next_);
        for (std::size_t ahead = next_ == 0 ? 0 : batch; ahead < end; ++ahead) {
            WEFT_PREFETCH(&table[slot_ahead(ahead + batch)]);
            WEFT_PREFETCH(table[slot_ahead(ahead)].registration);
        }
    }
    if (const Registration* wait = table[slot_ahead(4)].registration)
        prefetch_lines(wait->task, Task::hot_lines);
    if (const Registration* wait = table[slot_ahead(2)].registration) prefetch_wait_frames(*wait->task);
}

Registration* AlarmQueue::next() noexcept {
    while (has_due()) {
        if (table_->size() > cached_waits) prefetch_ahead();
        const Alarm& alarm = due_[next_++];
        if (is_live(alarm)) return (*table_)[alarm.slot].registration;
    }
    return nullptr;
}

void AlarmQueue::shrink() noexcept {
    if (live_ == 0) *this = AlarmQueue(*table_);
}

}  // namespace weft::detail
