#include "fiber/stack_pool.hpp"

#include "fiber/sanitizers.hpp"

#include <weft/errors.hpp>

#include <algorithm>
#include <bit>

namespace weft::detail {
namespace {

using memory::guard_size;

constexpr std::size_t smallest_request = 4096;
constexpr std::size_t smallest_size = std::size_t{16} * 1024;  // A throw alone needs about half of this.
constexpr std::size_t chunk_budget = std::size_t{64} << 20;
constexpr std::size_t always_warm = 16;
constexpr std::size_t cooled_at_once = 64;
constexpr std::size_t scrubbed_at_once = 4;

std::size_t checked(std::size_t size) {
    if (size < smallest_request) {
        throw std::invalid_argument("weft: a stack_size of " + std::to_string(size) +
                                    " bytes is too small; the least is 4096.");
    }
    if (size > StackPool::largest_size) {
        throw LimitError("weft: a stack_size of " + std::to_string(size) +
                         " bytes is too large; the most is 1 GiB.");
    }
    return size;
}

// One page more than asked for pays for the stagger and the record at the top. An odd number of pages
// from one stack to the next spreads them over the sets of the TLB.
std::size_t stride_for(std::size_t requested) {
    const std::size_t page = memory::page_size();
    const std::size_t bytes = std::max(requested, smallest_size) + guard_size;
    return (((bytes + page - 1) / page + 1) | 1U) * page;
}

}  // namespace

void Stack::discard_below(const void* address) const noexcept {
    constexpr std::size_t red_zone = 256;
    const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - low);
    if (offset < red_zone + memory::page_size() || chunk->pool->borrows()) return;
    memory::discard(low, (offset - red_zone) / memory::page_size() * memory::page_size());
}

// A game's resource is asked for one stack at a time, so that its budget counts no more than is used.
StackPool::StackPool(std::size_t requested_size, StackSource source)
    : free_(source.heap),
      resource_(source.resource),
      requested_size_(checked(requested_size)),
      size_(stride_for(requested_size) - guard_size),
      stride_(size_ + guard_size),
      per_chunk_(borrows() ? 1 : std::clamp<std::size_t>(chunk_budget / stride_, 1, 64)),
      chunks_(source.heap),
      roomy_(source.heap) {}

StackPool::~StackPool() {
    for (const StackChunk& chunk : chunks_) unmap(chunk);
}

std::size_t StackPool::held_bytes() const noexcept {
    std::size_t count = 0;
    for (const StackChunk& chunk : chunks_)
        count += per_chunk_ - static_cast<std::size_t>(std::popcount(chunk.cold));
    return count * stride_;
}

std::size_t StackPool::resident_bytes() const noexcept {
    std::size_t bytes = 0;
    for (const StackChunk& chunk : chunks_) {
        if (chunk.memory.base != nullptr)
            bytes +=
                memory::resident_bytes(chunk.memory.base + guard_size, stride_ * per_chunk_ - guard_size);
    }
    return bytes;
}

StackChunk& StackPool::add_chunk() {
    const std::size_t count = std::bit_ceil(chunks_.size() + 1);
    free_.resize(std::max(free_.size(), count * per_chunk_));
    roomy_.reserve(count);
    StackChunk& chunk = chunks_.emplace_back(
        StackChunk{.pool = this, .first = chunks_.size() * per_chunk_, .cold = all_cold()});
    roomy_.push_back(&chunk);
    return chunk;
}

Stack StackPool::stack_of(StackChunk& chunk, std::size_t index) const noexcept {
    return {&chunk, chunk.memory.base + index * stride_ + guard_size, static_cast<std::uint32_t>(size_),
            static_cast<std::uint16_t>(index), static_cast<std::uint16_t>((chunk.first + index) % 32 * 64)};
}

Stack StackPool::acquire_cold() {
    StackChunk& chunk = roomy_.empty() ? add_chunk() : *roomy_.back();
    if (chunk.memory.base == nullptr && borrows()) {
        chunk.memory = {static_cast<std::byte*>(allocate_from(resource_, stride_, memory::page_size())),
                        stride_};
    } else if (chunk.memory.base == nullptr) {
        chunk.memory = memory::reserve(stride_, per_chunk_);
    }

    const auto index = static_cast<std::uint32_t>(std::countr_zero(chunk.cold));
    const std::uint64_t bit = std::uint64_t{1} << index;
    const Stack stack = stack_of(chunk, index);
    if ((chunk.prepared & bit) == 0) {
        prepare(chunk, stack);
        chunk.prepared |= bit;
        sanitizers::stack_mapped(stack.low, size_);
    }
    chunk.cold &= ~bit;
    if (chunk.cold == 0) roomy_.pop_back();
    return stack;
}

void StackPool::prepare(StackChunk& chunk, const Stack& stack) const {
    if (!borrows()) return memory::prepare_stack(chunk.memory, stack.low, size_);
    // A leak checker would read the guard, as it does all of a block from the heap.
    if (!sanitizers::active()) memory::guard(chunk.memory.base);
    // What the memory's last user has left would count as depth.
    const sanitizers::Unchecked reading_leftovers;
    const std::size_t dirty = memory::used_depth(stack.low, size_);
    std::fill_n(stack.high() - dirty, dirty, std::byte{});
}

void StackPool::unmap(const StackChunk& chunk) const noexcept {
    if (chunk.memory.base == nullptr) return;
    for (std::uint64_t left = chunk.prepared; left != 0; left &= left - 1) {
        const auto index = static_cast<std::size_t>(std::countr_zero(left));
        sanitizers::stack_unmapped(chunk.memory.base + index * stride_ + guard_size, size_);
    }
    if (!borrows()) return memory::release(chunk.memory);
    memory::unguard(chunk.memory.base);
    give_back(resource_, chunk.memory.base, stride_, memory::page_size());
}

void StackPool::reserve(std::size_t count) {
    while (warm_ < count) {
        const Stack stack = acquire_cold();
        *static_cast<volatile std::byte*>(stack.top() - 1) = std::byte{};
        release(stack);
    }
    reserved_ = std::max(reserved_, count);
    surplus_ = 0;
}

void StackPool::cool_one() noexcept {
    const Stack stack = take_free();
    StackChunk& chunk = *stack.chunk;
    if (chunk.cold == 0) roomy_.push_back(&chunk);
    chunk.cold |= std::uint64_t{1} << stack.index;
    if (chunk.cold != all_cold()) return memory::discard(stack.low, stack.size);
    unmap(chunk);  // Only this frees the page tables.
    chunk.memory = {};
    chunk.prepared = 0;
}

void StackPool::begin_period() noexcept {
    const std::size_t kept = std::max(reserved_, always_warm);
    surplus_ = unused_ > kept ? unused_ - kept : 0;
    scrubbed_ = std::min(scrubbed_, unused_);
    unused_ = to_scrub_ = warm_;
    age_ = 0;
}

void StackPool::give_some_back() noexcept {
    surplus_ = std::min(surplus_, warm_);
    for (std::size_t left = std::min(surplus_, cooled_at_once); left != 0; --left, --surplus_) cool_one();
    if (surplus_ != 0) return;

    // The stacks that stay keep only their top, in case one of them once went very deep.
    to_scrub_ = std::min(to_scrub_, warm_);
    for (std::size_t left = scrubbed_at_once; left != 0 && scrubbed_ < to_scrub_; --left) {
        const Stack& stack = free_[scrubbed_++];
        stack.discard_below(stack.high() - smallest_size);
    }
}

void StackPool::trim() noexcept {
    while (has_free()) cool_one();
    reserved_ = 0;
}

}  // namespace weft::detail
