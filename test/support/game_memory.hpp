#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>
#include <memory_resource>

namespace weft::test {

// A game's allocator. It does not use operator new, counts what is out, and aborts if a block comes back with
// another size. It writes over what comes back, and so also if a guard was left in place.
class GameMemory final : public std::pmr::memory_resource {
public:
    std::size_t bytes = 0;
    std::size_t requests = 0;
    std::function<bool()> refuses;

private:
    struct Header {
        void* start;
        std::size_t size;
    };

    void* do_allocate(std::size_t size, std::size_t alignment) override {
        ++requests;
        std::size_t room = size + alignment;
        void* start = refuses && refuses() ? nullptr : std::malloc(sizeof(Header) + room);
        if (start == nullptr) throw std::bad_alloc();
        void* block = static_cast<Header*>(start) + 1;
        std::align(std::max(alignment, alignof(Header)), size, block, room);
        static_cast<Header*>(block)[-1] = {start, size};
        bytes += size;
        return block;
    }
    void do_deallocate(void* block, std::size_t size, std::size_t /*alignment*/) override {
        const Header header = static_cast<Header*>(block)[-1];
        if (header.size != size) std::abort();
        for (std::size_t at = 0; at < size; at += 1024) static_cast<volatile char*>(block)[at] = 1;
        bytes -= size;
        std::free(header.start);
    }
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }
};

}  // namespace weft::test
