#pragma once

#include "core/task.hpp"

#include <algorithm>

namespace weft::detail {

// Wakers and alarms name a wait by its slot here, so that a stale one never points at a dead stack.
class WaitTable {
public:
    enum class Alarm : std::uint8_t { None, Pending, Due };

    struct alignas(64) Slot {
        Registration* registration = nullptr;
        std::uint64_t ticket = 0;  // While the slot is free: the next free one.
        std::uint32_t poll = 0;    // its place in a PollList

        // For AlarmQueues.
        std::uint32_t stamp = 0;  // An entry is void once this has moved on.
        Alarm alarm = Alarm::None;
        bool was_due = false;    // Set while its coroutine moves to another timeline.
        std::uint64_t turn = 0;  // See set_turn(). 0 if it has none.
        std::uint64_t key = 0;
        std::uint64_t filed_key = 0;  // the key of its entry
        std::uint64_t filed_in = 0;   // the id of the queue that has that entry, or 0
    };

    [[nodiscard]] std::size_t size() const noexcept { return slots_.size(); }
    [[nodiscard]] std::size_t capacity() const noexcept { return slots_.capacity(); }
    [[nodiscard]] bool full() const noexcept { return free_ == none; }
    void reserve(std::size_t count) { slots_.reserve(count); }

    Slot& operator[](std::uint32_t slot) noexcept { return slots_[slot]; }
    const Slot& operator[](std::uint32_t slot) const noexcept { return slots_[slot]; }

    void add_slot() {
        WEFT_ASSERT(full());
        slots_.push_back({.ticket = none});
        free_ = static_cast<std::uint32_t>(size() - 1);
    }

    void enter(Registration& registration) noexcept {
        WEFT_ASSERT(!full());
        registration.slot = free_;
        Slot& slot = slots_[free_];
        free_ = static_cast<std::uint32_t>(slot.ticket);
        slot.registration = &registration;
        slot.turn = 0;
        slot.ticket = registration.ticket = ++last_ticket_;
    }

    void leave(const Registration& registration) noexcept {
        Slot& slot = slots_[registration.slot];
        WEFT_ASSERT(slot.registration == &registration && slot.alarm == Alarm::None);
        slot.registration = nullptr;
        slot.ticket = free_;
        free_ = registration.slot;
    }

    // The table never shrinks, so any slot that it has given out may be asked for.
    [[nodiscard]] Registration* find(std::uint32_t slot, std::uint64_t ticket) const noexcept {
        return slots_[slot].ticket == ticket ? slots_[slot].registration : nullptr;
    }

    [[nodiscard]] std::uint64_t last_ticket() const noexcept { return last_ticket_; }
    std::uint64_t new_queue_id() noexcept { return ++last_queue_id_; }

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    std::vector<Slot> slots_;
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
    [[nodiscard]] bool has_due() const noexcept { return next_ != due_.size(); }

    // Only these three allocate. A key is below 2^60.
    void reserve(std::size_t count);
    WEFT_ALWAYS_INLINE void add(const Registration& wait, std::uint64_t key) {
        if (live_ == room_) [[unlikely]]
            reserve(2 * room_ + 2);
        ++live_;
        Slot& slot = (*table_)[wait.slot];
        slot.alarm = WaitTable::Alarm::Pending;
        change_key(wait, key);
    }
    // For a wait that was already due on another timeline. Call sort_due() after the last.
    void add_due(const Registration& wait);
    void sort_due() noexcept;

    // The wait must have a pending alarm here.
    WEFT_ALWAYS_INLINE void change_key(const Registration& wait, std::uint64_t key) noexcept {
        Slot& slot = (*table_)[wait.slot];
        slot.key = key;
        if (slot.filed_in != id_ || slot.filed_key > key) file_anew(wait.slot);
    }
    // The wait must have an alarm here.
    void cancel(const Registration& wait) noexcept {
        Slot& slot = (*table_)[wait.slot];
        WEFT_ASSERT(slot.alarm != WaitTable::Alarm::None && live_ != 0);
        if (std::exchange(slot.alarm, WaitTable::Alarm::None) == WaitTable::Alarm::Due) ++slot.stamp;
        --live_;
    }

    // Makes every alarm up to `key` due. Those that are due already stay so.
    void collect(std::uint64_t key) noexcept;

    // Takes the next due alarm out, and gives its wait. Null at the end.
    Registration* next() noexcept;

    // No alarm that is not yet due has a lower key.
    [[nodiscard]] std::uint64_t earliest_key() const noexcept;

    // Gives memory back if there are no alarms.
    void shrink() noexcept;

private:
    using Slot = WaitTable::Slot;

    static constexpr std::uint32_t none = ~std::uint32_t{0};
    static constexpr std::uint32_t block_size = 15;
    static constexpr unsigned digit_bits = 6;
    static constexpr unsigned digits = 1U << digit_bits;
    static constexpr unsigned level_count = 10;

    struct Entry {
        std::uint64_t key;
        std::uint32_t slot;
        std::uint32_t stamp;
    };
    struct Due : Entry {
        std::uint64_t order;  // among those with one key
    };
    struct Block {
        Block() noexcept {}  // NOLINT(modernize-use-equals-default): a vector would clear that

        std::uint32_t next;
        std::array<Entry, block_size> entries;
    };
    // Its fields are set only while it is not empty.
    struct Bucket {
        std::uint32_t first;
        std::uint32_t last;
        std::uint32_t used;  // of the last block
    };
    struct Place {
        unsigned level;
        unsigned digit;

        [[nodiscard]] unsigned index() const noexcept { return level * digits + digit; }
    };

    [[nodiscard]] bool is_current(const Entry& entry) const noexcept {
        return (*table_)[entry.slot].stamp == entry.stamp;
    }
    [[nodiscard]] Place lowest_place() const noexcept;
    [[nodiscard]] std::uint64_t least_key(Place place) const noexcept;
    [[nodiscard]] bool is_jumbled(Place place) const noexcept;
    void add_block(Place place) noexcept;
    void file(const Entry& entry) noexcept;
    void file_anew(std::uint32_t index) noexcept;
    template <class Visit>
    void empty_bucket(Place place, Visit visit) noexcept;
    bool is_wanted(const Entry& entry) noexcept;
    void drop_unwanted() noexcept;
    void list_as_due(std::uint32_t index) noexcept;
    void make_due(std::uint64_t key, std::uint64_t stride) noexcept;
    void prefetch_ahead() const noexcept;

    WaitTable* table_;
    std::uint64_t id_;
    std::size_t live_ = 0;
    std::size_t room_ = 0;  // for this many live alarms
    std::size_t next_ = 0;
    std::vector<Due> due_;
    std::uint64_t base_ = 0;
    std::uint64_t collected_ = 0;
    std::size_t filed_ = 0;     // entries, wanted or not
    std::uint32_t levels_ = 0;  // bit n: level n is not empty
    std::uint32_t free_ = none;
    bool due_is_jumbled_ = false;
    std::vector<Block> blocks_;
    std::unique_ptr<Bucket[]> buckets_;                // level after level
    std::array<std::uint64_t, level_count> filled_{};  // bit n: that level's bucket n is not empty
};

}  // namespace weft::detail
