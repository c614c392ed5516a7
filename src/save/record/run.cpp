// Progress::run: how a script begins, and what stays of it if it does not finish.

#include "save/record/saves.hpp"
#include "save/record/strand.hpp"
#include "save/replay/session.hpp"
#include "save/text/format.hpp"

namespace weft::detail::save {
namespace {

// Forgets what the failed coroutine and its starters did after the throw, which was only their unwinding.
void forget_since(Node& node, Order order, Strand failed) noexcept {
    const auto follows = [=](Order at, Strand by) { return at > order && descends_from(failed, by); };
    std::erase_if(node.marks, [&](const Mark& mark) { return follows(mark.order, mark.by); });
    for (const Entry::Pointer& entry : node.entries) {
        while (!entry->turns.empty() &&
               follows(entry->turns.back().order_of(entry->turns.back().count - 1), entry->turns.back().by)) {
            entry->drop_last_turn();
            entry->drop_failure();
        }
    }
}

// Reopens the steps that the script's stop or error has left. Those left earlier in this pass count too,
// since a level may be unloaded in any order.
void keep_position(Script& script, const std::exception_ptr& error) noexcept {
    const auto is_recent = [&](Order order) {
        return order > script.last_step && script.saves->is_now(order);
    };
    for_each_entry(*script.top, [&](Node& within, Entry& entry) {
        const Failure* failure = entry.failure.get();
        if (failure != nullptr && error != nullptr &&
            (is_same_error(failure->error, error) || is_recent(failure->order))) {
            const Order order = failure->order;
            entry.drop_last_turn();
            entry.open = std::exchange(entry.failure, nullptr)->node;
            entry.open->left_at = 0;
            forget_since(within, order, entry.open->by);
        }
        entry.drop_failure();  // Its type may be of a library that is about to be unloaded.
        if (entry.open == nullptr) return false;
        if (is_recent(entry.open->left_at)) entry.open->left_at = 0;
        std::erase_if(entry.open->marks, [&](const Mark& mark) {
            return is_recent(mark.order) && (error != nullptr || mark.kind == Mark::Kind::Stopped);
        });
        return true;
    });
}

// Leaves the script as it was loaded, and none of what it has started.
void undo_loading(Script& script) noexcept {
    if (script.refusal.empty()) script.refusal = "stopped";
    script.session = nullptr;
    script.passed_over.clear();
    script.left_out.clear();
    try {
        std::vector<Coroutine<>> children;
        for_each_entry(*script.top, [&](Node& /*within*/, const Entry& entry) {
            if (entry.open == nullptr) return false;
            for (const Walker& child : entry.open->children) children.push_back(child.coroutine);
            return true;
        });
        for (const Coroutine<>& child : children) child.stop();
        if (!script.original.empty()) script.top = read(std::exchange(script.original, {}))->top;
    } catch (const std::bad_alloc&) {  // The children then end at their next step.
    }
}

// Keeps the calling coroutine inside one script while it lives.
class Run : Pinned {
public:
    explicit Run(std::shared_ptr<Script> script)
        : script_(std::move(script)), top_(script_->top), walker_(Walker::current_or_new()) {
        script_->saves = Saves::of(Scheduler::current());
        script_->saves->errors = ErrorSink::current();
        script_->saves->follow(script_->last_loaded);
        script_->saves->running.push_back(*script_);
        walker_.begin_running(*top_);
        outer_ = std::exchange(walker_.place, {script_, top_});
    }
    ~Run() {
        script_->unlink();
        top_->unlink();
        // In a generator's body, it may outlive the coroutine.
        Walker* walker = std::exchange(top_->runner, nullptr);
        if (walker != nullptr) walker->place = std::move(outer_);
        script_->is_catching_up() ? undo_loading(*script_) : keep_position(*script_, error);
        if (walker != nullptr && has_joined_ && walker->session != nullptr) walker->session->leave(*walker);
    }

    // Joins the session under way, or starts one.
    void catch_up() {
        if (script_->root().done != 0) return;
        std::shared_ptr<Session> session = script_->saves->catching_up.lock();
        if (session == nullptr) {
            if (script_->by_name || script_->root().open == nullptr) return;
            script_->saves->catching_up = session = std::make_shared<Session>(script_->saves);
            session->host = &walker_;
        } else if (session->opener == this_coroutine_key()) {
            throw UsageError(
                "weft: Progress::run() was called by the coroutine that has the Loading, and would wait for "
                "it for ever. Start a coroutine for each script.");
        }
        session->add(script_);
        has_joined_ = walker_.session != session;
        session->join(walker_);
    }

    std::exception_ptr error;

private:
    const std::shared_ptr<Script> script_;
    const std::shared_ptr<Node> top_;
    Walker& walker_;
    Place outer_;
    bool has_joined_ = false;
};

}  // namespace

void Step::run_script(std::shared_ptr<Script>& kept, const Body& body, const GameRef& game) {
    if (!in_coroutine()) throw UsageError("weft: Progress::run() was called outside a coroutine.");
    if (kept != nullptr && kept->is_running()) {
        throw UsageError(
            "weft: Progress::run() was called while that Progress was being run. Give each script its own.");
    }
    if (kept == nullptr) kept = std::make_shared<Script>();
    if (kept->saves != nullptr) kept = afresh(*kept);
    const std::shared_ptr<Script> script = kept;
    Run run(script);
    report_saved_loss(*script);
    look_for_forgotten_scripts(*script->saves, game);
    // A Loading calls start() early only so that saved scripts catch up.
    if (script->root().open == nullptr && script->root().done == 0) wait_for_start_of_behaviour();
    try {
        run.catch_up();
        take("", Kind::Valued, body);
    } catch (const Refusal&) {
        if (script->refusal.empty()) throw;  // It is that of a script around this one.
    } catch (const BreakSignal&) {
        if (script->refusal.empty()) throw;
    } catch (const StopSignal&) {
        throw;
    } catch (...) {
        run.error = std::current_exception();
        if (script->refusal.empty()) throw;
    }
    if (!script->refusal.empty()) throw SaveError(script->refusal);
}

}  // namespace weft::detail::save
