#pragma once

#include <weft/base/list.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace weft::detail {

class Core;

// What other threads have left for a scheduler. They reach it by its id, through a registry of the live
// ones, so that they never hold a pointer that could dangle.
class Inbox : public Link<Inbox> {
public:
    explicit Inbox(Core& core);
    Inbox(const Inbox&) = delete;
    Inbox& operator=(const Inbox&) = delete;
    ~Inbox();

    // The live scheduler with this id. If `thread` is not 0, only one that is at home there.
    static Core* find(std::uint32_t id, std::uint32_t thread = 0) noexcept;
    // find() remembers. Call this when a scheduler leaves the thread that had claimed it.
    static void forget_homes() noexcept;
    // These do nothing, or return false, if the scheduler is gone. A wake never allocates.
    static void wake(std::uint32_t id, std::uint32_t slot, std::uint64_t ticket) noexcept;
    static bool report(std::uint32_t id, const char* source, const std::exception_ptr& error);

    // For a debugger or a crash handler, which cannot take the registry's lock.
    static const List<Inbox>& all_unlocked() noexcept;
    [[nodiscard]] const Core& core() const noexcept { return core_; }

    void post(std::function<void()> function);
    // Makes room for a wake of every slot.
    void reserve(std::size_t slots);

    // On the scheduler's thread. With nothing waiting it takes no lock.
    void deliver() {
        if (has_mail_.load(std::memory_order_acquire)) deliver_mail();
    }

    // Leaves the registry, reports the errors that have arrived, and drops the functions.
    void close() noexcept;

private:
    // A function to run, or else an error to report.
    struct Letter {
        std::function<void()> function;
        const char* source = "a posted function";
        std::exception_ptr error{};
    };

    void send(Letter letter);
    static Inbox* with_id(std::uint32_t id) noexcept;
    void deliver_mail();

    Core& core_;
    std::atomic<bool> has_mail_{false};
    std::mutex mutex_;
    std::vector<Letter> letters_;
    std::vector<std::uint32_t> woken_slots_;
    std::vector<std::uint64_t> woken_tickets_;  // by slot; 0 for none
};

}  // namespace weft::detail
