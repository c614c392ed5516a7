#pragma once

#include "scheduling/wait/wait_table.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace weft::detail {

// Waits that fall due when a key (a time, or a frame) is reached. They are handed out by key, and then in
// the order in which they were made.
//
// Pending alarms are in a radix heap with 6-bit digits. A key's level is the highest digit in which it
// differs from the last key collected, and that digit's value picks the bucket. Adding takes constant time,
// and so does a frame with nothing due; an alarm moves to a lower level once or twice in its life, always as
// part of a sequential sweep. A cancelled one is left in place until those outnumber the live ones. Only
// adding allocates. Until a queue has held more than a few, it keeps them in a short list and has no buckets,
// which keeps a skip small.
class AlarmQueue {
public:
    struct Alarm {
        std::uint64_t key;    // below 2^60
        std::uint64_t order;  // among those with one key
        std::uint32_t slot;
        std::uint32_t stamp;
    };

    explicit AlarmQueue(WaitTable& table) noexcept : table_(&table) {}

    [[nodiscard]] bool empty() const noexcept { return live_ == 0; }
    [[nodiscard]] bool has_due() const noexcept { return next_ != due_.size(); }

    void reserve(std::size_t count);
    void add(const Registration& registration, std::uint64_t key);
    // For a wait that was already due on another timeline. Call sort_due() after the last.
    void add_due(const Registration& registration, std::uint64_t key);
    void sort_due() noexcept;

    // The registration must have an alarm here.
    void cancel(const Registration& registration) noexcept {
        WaitTable::Slot& slot = (*table_)[registration.slot];
        WEFT_ASSERT(slot.alarm != WaitTable::Alarm::None && live_ != 0);
        ++slot.stamp;
        slot.alarm = WaitTable::Alarm::None;
        --live_;
    }
    [[nodiscard]] bool is_live(const Alarm& alarm) const noexcept {
        return (*table_)[alarm.slot].stamp == alarm.stamp;
    }

    // Makes every alarm up to `key` due. Those that are due already stay so.
    void collect(std::uint64_t key) noexcept {
        if (levels_ != 0) return collect_buckets(key);
        if (!few_.empty()) collect_few(key);
    }

    // The next due wait, or null at the end. The caller must cancel it.
    Registration* next() noexcept;

    // No alarm that is not yet due has a lower key.
    [[nodiscard]] std::uint64_t earliest_key() const noexcept;

    // Gives memory back if there are no alarms.
    void shrink() noexcept;

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};
    static constexpr std::uint32_t block_size = 21;
    static constexpr unsigned digit_bits = 6;
    static constexpr unsigned digits = 1U << digit_bits;
    static constexpr unsigned level_count = 10;

    struct Block {
        std::uint32_t next;
        std::array<Alarm, block_size> alarms;
    };
    struct Bucket {
        std::uint32_t first;
        std::uint32_t last;
        std::uint32_t room;  // in the last block; 0 if there is none
    };
    struct Place {
        unsigned level;
        unsigned digit;

        [[nodiscard]] unsigned index() const noexcept { return level * digits + digit; }
    };

    [[nodiscard]] Place place_of(std::uint64_t key) const noexcept;
    [[nodiscard]] Place lowest_place() const noexcept;
    [[nodiscard]] std::uint64_t least_key(Place place) const noexcept;
    [[nodiscard]] bool is_jumbled(Place place) const noexcept;
    Alarm arm(const Registration& registration, std::uint64_t key, WaitTable::Alarm state) noexcept;
    void make_room();
    void collect_few(std::uint64_t key) noexcept;
    void drop_handed_out(std::size_t coming) noexcept;
    // The slot of the due alarm that is so many ahead, or of the last.
    [[nodiscard]] std::uint32_t slot_ahead(std::size_t distance) const noexcept {
        return due_[std::min(next_ + distance, due_.size() - 1)].slot;
    }
    void add_block(Place place) noexcept;
    void file(const Alarm& alarm) noexcept;
    template <class Visit>
    void empty_bucket(Place place, Visit visit) noexcept;
    void collect_buckets(std::uint64_t key) noexcept;
    void make_due(std::uint64_t key) noexcept;
    void prefetch_ahead() const noexcept;

    std::uint32_t levels_ = 0;  // bit n: level n is not empty
    std::uint32_t free_ = none;
    std::size_t live_ = 0;
    std::size_t next_ = 0;
    std::vector<Alarm> due_;
    WaitTable* table_;
    std::uint64_t base_ = 0;
    std::size_t filed_ = 0;  // pending, live or not
    std::size_t room_ = 0;   // for this many live alarms
    bool due_is_jumbled_ = false;
    std::vector<Alarm> few_;  // in place of the buckets, while there are none
    std::vector<Block> blocks_;
    std::vector<Bucket> buckets_;                      // level after level
    std::array<std::uint64_t, level_count> filled_{};  // bit n: that level's bucket n is not empty
};

}  // namespace weft::detail
