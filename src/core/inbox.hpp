#pragma once

#include <weft/detail/function_ref.hpp>
#include <weft/detail/list.hpp>
#include <weft/detail/memory.hpp>

#include <atomic>
#include <exception>
#include <functional>

namespace weft::detail {

class Core;

// What other threads have left for a scheduler. They reach it by its id, through a registry of the live
// ones, so that they never hold a pointer that could dangle. One lock guards the registry and all inboxes.
class Inbox : public Link<Inbox> {
public:
    // The scheduler that a thread last found to be its own. With it, engine code that sets events between
    // frames takes no lock.
    struct Found {
        [[nodiscard]] bool is(std::uint32_t wanted) const noexcept {
            return id == wanted && epoch == epoch_.load(std::memory_order_relaxed);
        }

        std::uint64_t epoch = 0;
        std::uint32_t id = 0;
        Core* core = nullptr;
    };

    explicit Inbox(Core& core);
    ~Inbox() { close(); }

    // The live scheduler with this id, or null. With `only_here`, it must be at home on this thread.
    static Core* find(std::uint32_t id, bool only_here = false) noexcept;
    static Core* find_here(std::uint32_t id) noexcept { return find(id, true); }
    // Runs `change`, which gives the scheduler another thread, while no other thread is looking at it.
    void rehome(FunctionRef<void()> change) noexcept;

    // These do nothing, or return false, if the scheduler is gone. A wake never allocates, and on the
    // scheduler's own thread takes effect at once.
    static void wake(std::uint32_t id, std::uint32_t slot, std::uint64_t ticket) noexcept;
    static bool report(std::uint32_t id, const char* source, const std::exception_ptr& error);
    // Unlike a posted function, this one is run even if the scheduler is destroyed first.
    static bool send(std::uint32_t id, const std::function<void()>& function);

    // For a debugger or a crash handler, which cannot take the lock.
    static const List<Inbox>& all_unlocked() noexcept;
    [[nodiscard]] const Core& core() const noexcept { return core_; }

    void post(std::function<void()> function);
    // Makes room for a wake of every slot.
    void reserve(std::size_t slots);
    void shrink(std::size_t slots);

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
        bool must_run = false;
    };

    static Inbox* with_id(std::uint32_t id) noexcept;
    static bool add_letter(std::uint32_t id, Letter& letter);
    void open(Letter& letter, bool is_closing) noexcept;
    void deliver_mail();

    // This grows whenever a scheduler ends or leaves its thread, which makes every Found stale.
    static std::atomic<std::uint64_t> epoch_;

    Core& core_;
    std::atomic<bool> has_mail_{false};
    std::vector<Letter> letters_;
    Vector<std::uint32_t> woken_slots_;
    Vector<std::uint64_t> woken_tickets_;  // by slot; 0 for none
};

}  // namespace weft::detail
