#pragma once

#include "core/task.hpp"

#include <algorithm>

namespace weft::detail {

// Wakers and alarms name a wait by its slot here, so that a stale one never points at a dead stack. A
// coroutine's own registrations keep their slots from their first use until the coroutine ends.
class WaitTable {
public:
    enum class Alarm : std::uint8_t { None, Pending, Due };

    struct alignas(64) Slot {
        std::uint32_t next_free = 0;
        std::uint32_t poll = 0;  // its place in a PollList

        // For AlarmQueues.
        std::uint32_t stamp = 0;  // An entry is void once this has moved on.
        Alarm alarm = Alarm::None;
        bool was_due = false;     // Set while its coroutine moves to another timeline.
        std::uint64_t order = 0;  // among those with one key: from its ticket, or from set_rank()
        std::uint64_t key = 0;
        std::uint64_t filed_key = 0;  // the key of its entry
        std::uint64_t filed_in = 0;   // the id of the queue that has that entry, or 0
    };

    explicit WaitTable(Heap* heap) noexcept : slots_(heap), waits_(heap) {}

    [[nodiscard]] Heap* heap() const noexcept { return slots_.get_allocator().source; }
    [[nodiscard]] std::size_t size() const noexcept { return slots_.size(); }
    [[nodiscard]] std::size_t capacity() const noexcept {
        return std::min(slots_.capacity(), waits_.capacity());
    }
    [[nodiscard]] bool full() const noexcept { return free_ == none; }
    void reserve(std::size_t count) {
        slots_.reserve(count);
        waits_.reserve(count);
    }

    // Drops the free slots at its end, and has the lowest taken first. No queue may have an entry.
    void shrink() noexcept;

    Slot& operator[](std::uint32_t slot) noexcept { return slots_[slot]; }
    const Slot& operator[](std::uint32_t slot) const noexcept { return slots_[slot]; }

    void add_slot() {
        WEFT_ASSERT(full() && size() < capacity());
        waits_.push_back(nullptr);
        slots_.push_back({.next_free = none});
        free_ = static_cast<std::uint32_t>(size() - 1);
    }

    void take_slot(Registration& registration) noexcept {
        WEFT_ASSERT(!full());
        registration.slot = free_;
        waits_[free_] = &registration;
        free_ = slots_[free_].next_free;
    }
    void free_slot(const Registration& registration) noexcept {
        Slot& slot = slots_[registration.slot];
        WEFT_ASSERT(waits_[registration.slot] == &registration && slot.alarm == Alarm::None);
        waits_[registration.slot] = nullptr;
        slot.next_free = free_;
        free_ = registration.slot;
    }

    // Null if the slot is free.
    [[nodiscard]] Registration* wait_in(std::uint32_t slot) const noexcept { return waits_[slot]; }
    // Any slot that it has ever given out may be asked for.
    [[nodiscard]] Registration* find(std::uint32_t slot, std::uint64_t ticket) const noexcept {
        Registration* wait = slot < waits_.size() ? waits_[slot] : nullptr;
        return wait != nullptr && wait->ticket == ticket ? wait : nullptr;
    }

    [[nodiscard]] std::uint64_t last_ticket() const noexcept { return last_ticket_; }
    std::uint64_t new_ticket() noexcept { return ++last_ticket_; }
    std::uint64_t new_queue_id() noexcept { return ++last_queue_id_; }

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    Vector<Slot> slots_;
    Vector<Registration*> waits_;  // one for each slot, and apart, since a wake needs nothing else
    std::uint32_t free_ = none;
    std::uint64_t last_queue_id_ = 0;
    std::uint64_t last_ticket_ = 0;
};

// Waits that fall due when a key (a time, or a frame) is reached. They are handed out by key, and then in
// the order in which they were made.
//
// Pending alarms have entries in a radix heap with 6-bit digits. A key's level is the highest digit in which
// it differs from the base, which follows the keys collected, and that digit's value picks the bucket. Adding
// takes constant time, and so does a frame with nothing due. An entry moves to a lower level once or twice in
// its life, always as part of a sequential sweep.
//
// An entry is only a reminder to look at its slot in the WaitTable, which has the true key. So a cancelled
// alarm leaves its entry in place, and the slot's next alarm uses it again if that is no earlier. A timeout
// that is set and beaten in every frame files nothing.
class alignas(64) AlarmQueue {
public:
    explicit AlarmQueue(WaitTable& table) noexcept : table_(&table), id_(table.new_queue_id()) {}

    [[nodiscard]] bool empty() const noexcept { return live_ == 0; }
    [[nodiscard]] bool has_due() const noexcept { return next_ != due_count_; }

    // Only these three allocate. A key is below 2^60.
    void reserve(std::size_t count);
    WEFT_ALWAYS_INLINE void add(const Registration& wait, std::uint64_t key) {
        if (!has_room()) [[unlikely]]
            reserve(2 * room_ + 2);
        Slot& slot = count_in(wait);
        slot.alarm = WaitTable::Alarm::Pending;
        set_key(slot, wait.slot, key);
    }
    // For a wait that was already due on another timeline. Call sort_due() after the last.
    void add_due(const Registration& wait);
    void sort_due() noexcept;

    // The wait must have a pending alarm here.
    void change_key(const Registration& wait, std::uint64_t key) noexcept {
        set_key((*table_)[wait.slot], wait.slot, key);
    }
    // The wait must have an alarm here.
    void cancel(WaitTable::Slot& slot) noexcept {
        WEFT_ASSERT(slot.alarm != WaitTable::Alarm::None && live_ != 0);
        if (std::exchange(slot.alarm, WaitTable::Alarm::None) == WaitTable::Alarm::Due) ++slot.stamp;
        --live_;
    }

    // Makes every alarm up to `key` due. Those that are due already stay so.
    void collect(std::uint64_t key) noexcept;

    // Whether the next due alarm, even a cancelled one, was made after the wait with this ticket.
    [[nodiscard]] bool next_is_after(std::uint64_t ticket) const noexcept {
        return due_[next_].order > order_of(ticket);
    }
    // Takes the next due alarm out, and gives its wait, or null if it was cancelled.
    WEFT_ALWAYS_INLINE Registration* take_next() noexcept {
        prefetch_ahead();
        const DueEntry& alarm = due_[next_++];
        Slot& slot = (*table_)[alarm.slot];
        if (slot.stamp != alarm.stamp) return nullptr;
        slot.alarm = WaitTable::Alarm::None;
        --live_;
        return table_->wait_in(alarm.slot);
    }

    // No alarm that is not yet due has a lower key.
    [[nodiscard]] std::uint64_t earliest_key() const noexcept;

    // Gives its memory back, or returns false if it has alarms.
    bool shrink() noexcept;

private:
    using Slot = WaitTable::Slot;

    static constexpr std::uint32_t none = ~std::uint32_t{0};
    // Entries are kept in blocks. The last of each is no entry: its `slot` is where the next block begins.
    static constexpr std::uint32_t block_size = 16;
    static constexpr std::uint32_t link_place = block_size - 1;
    static constexpr std::size_t unwanted_allowance = 16;
    static constexpr std::size_t prefetched_together = 32;
    static constexpr unsigned digit_bits = 6;
    static constexpr unsigned digits = 1U << digit_bits;
    static constexpr unsigned level_count = 10;

    struct Entry {
        std::uint64_t key;
        std::uint32_t slot;
        std::uint32_t stamp;
    };
    struct DueEntry : Entry {
        std::uint64_t order;  // among those with one key
    };
    // Places in `entries_`. An empty one looks as if its last block were full.
    struct Bucket {
        std::uint32_t first = none;
        std::uint32_t end = none;
    };
    struct BucketIndex {
        unsigned level;
        unsigned digit;

        [[nodiscard]] unsigned index() const noexcept { return level * digits + digit; }
    };

    // The high bit puts these after the waits that have a rank.
    static std::uint64_t order_of(std::uint64_t ticket) noexcept { return ticket | std::uint64_t{1} << 63; }
    [[nodiscard]] bool has_room() const noexcept { return live_ != room_; }
    WEFT_ALWAYS_INLINE Slot& count_in(const Registration& wait) noexcept {
        ++live_;
        Slot& slot = (*table_)[wait.slot];
        if ((wait.marks & Registration::HasRank) == 0) slot.order = order_of(wait.ticket);
        return slot;
    }
    [[nodiscard]] bool is_current(const Entry& entry) const noexcept {
        return (*table_)[entry.slot].stamp == entry.stamp;
    }
    [[nodiscard]] BucketIndex lowest_place() const noexcept;
    [[nodiscard]] std::uint64_t least_key(BucketIndex place) const noexcept;
    [[nodiscard]] bool is_jumbled(BucketIndex place) const noexcept;
    std::uint32_t add_block(unsigned index) noexcept;
    WEFT_ALWAYS_INLINE void file(std::uint64_t entry_key, std::uint32_t slot, std::uint32_t stamp) noexcept {
        const std::uint64_t key = std::max(entry_key, base_);
        const auto level = static_cast<unsigned>(std::bit_width((key ^ base_) | 1U) - 1) / digit_bits;
        const unsigned index =
            BucketIndex{level, static_cast<unsigned>(key >> (level * digit_bits)) % digits}.index();
        std::uint32_t end = buckets_[index].end;
        if (end % block_size == link_place) [[unlikely]]
            end = add_block(index);
        buckets_[index].end = end + 1;
        Entry& entry = entries_[end];
        entry.key = entry_key;
        entry.slot = slot;
        entry.stamp = stamp;
        ++filed_;
    }
    WEFT_ALWAYS_INLINE void set_key(Slot& slot, std::uint32_t index, std::uint64_t key) noexcept {
        slot.key = key;
        if (slot.filed_in == id_ && slot.filed_key <= key) return;
        slot.filed_in = id_;
        slot.filed_key = key;
        const std::uint32_t stamp = ++slot.stamp;
        if (filed_ >= 2 * live_ + unwanted_allowance) [[unlikely]]
            drop_unwanted();
        file(key, index, stamp);
    }
    template <class Visit>
    void empty_bucket(BucketIndex place, Visit visit) noexcept;
    static bool is_wanted(const Entry& entry, Slot& slot) noexcept;
    void drop_unwanted() noexcept;
    void list_as_due(Slot& slot, std::uint32_t index) noexcept;
    void reserve_due(std::size_t count);
    void make_due(std::uint64_t key, std::uint64_t stride) noexcept;
    void prefetch_batch() const noexcept;
    // Inlined, since GCC drops a call that only prefetches.
    WEFT_ALWAYS_INLINE void prefetch_ahead() const noexcept {
        if (next_ + 3 >= due_count_) return;
        if (next_ % prefetched_together == 0) [[unlikely]]
            prefetch_batch();
        if (const Registration* wait = table_->wait_in(due_[next_ + 3].slot))
            prefetch_lines(wait->task->fiber.context.stopped_at, 3);
    }

    WaitTable* table_;
    std::uint64_t id_;
    std::size_t live_ = 0;
    std::size_t room_ = 0;  // for this many live alarms
    std::size_t next_ = 0;
    std::size_t due_count_ = 0;
    std::size_t due_room_ = 0;
    Array<DueEntry> due_;
    std::uint64_t base_ = 0;
    std::uint64_t collected_ = 0;
    std::size_t filed_ = 0;     // entries, wanted or not
    std::uint32_t levels_ = 0;  // bit n: level n is not empty
    std::uint32_t free_ = none;
    bool due_is_jumbled_ = false;
    std::uint32_t entries_used_ = 0;  // No block beyond these has been used yet.
    Array<Entry> entries_;
    Array<Bucket> buckets_;                            // level after level
    std::array<std::uint64_t, level_count> filled_{};  // bit n: that level's bucket n is not empty
};

}  // namespace weft::detail
