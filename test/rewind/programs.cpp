// The model check's programs, a statement to a frame, one after another. Each line of their trace is an
// effect.

#include "model/library_run.hpp"
#include "rewind/types.hpp"

#include <weft/simulation.hpp>

namespace weft {

// A simulation has only the one.
void model::on_another_thread(const std::function<void()>& action) { action(); }

namespace test {
namespace {

class Programs {
public:
    explicit Programs(Scheduler& /*scheduler*/) {}
    ~Programs() {
        if (run_ != nullptr) run_->finish();
    }

    // The input chooses the next program, and whether to leave a statement out.
    void apply(const Input& input) {
        if (run_ == nullptr) {
            program_ = model::generate(input.number, model::Language::Whole);
            run_ = std::make_unique<model::LibraryRun>();
            next_ = told_ = 0;
            ++count_;
        }
        if (input.number % 16 == 0) ++next_;
        if (next_ < program_.statements.size()) return tell(run_->play(program_.statements[next_++]));
        const model::Trace trace = run_->finish();
        run_ = nullptr;
        tell(trace);
        if (!trace.broken_rules.empty()) throw std::logic_error(trace.broken_rules);
    }

    void view(View& view) const { view.scripts = count_; }

private:
    void tell(const model::Trace& trace) {
        for (; told_ != trace.entries.size(); ++told_) {
            const model::Entry& entry = trace.entries[told_];
            const std::string words =
                std::to_string(entry.line).append(entry.what) + std::to_string(entry.value);
            emit(Effect{entry.frame, std::hash<std::string>()(words)});
        }
    }

    model::Program program_;
    std::unique_ptr<model::LibraryRun> run_;
    std::size_t next_ = 0;
    std::size_t told_ = 0;
    std::uint64_t count_ = 0;
};

}  // namespace

WEFT_SIMULATION(Programs, Input, Effect, View);

}  // namespace test
}  // namespace weft
