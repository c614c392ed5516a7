// Records frames, phases and run slices, and writes them in Chrome's trace event format.

#include "diagnostics/describe.hpp"

#include <deque>
#include <ostream>
#include <unordered_map>

namespace weft {
namespace detail {
namespace {

enum class Kind : std::uint8_t { Frame, Phase, Slice };

// Each name is kept once, with the number of spans that have it.
using Names = std::unordered_map<std::string, std::size_t>;

struct Interval {
    Kind kind;
    unsigned line;         // if the name is that of a file
    std::uint64_t number;  // of the frame, or the coroutine's id
    Names::value_type* name = nullptr;
    std::int64_t start = 0;  // in nanoseconds
    std::int64_t end = 0;
};

std::string in_microseconds(std::int64_t nanoseconds) {
    return std::to_string(nanoseconds / 1000) + '.' + std::to_string(1000 + nanoseconds % 1000).substr(1);
}

std::string name_of(const Interval& span) {
    if (span.name != nullptr)
        return span.name->first + (span.line != 0 ? ':' + std::to_string(span.line) : "");
    return span.kind == Kind::Frame ? "Frame" : span.kind == Kind::Phase ? "Phase" : "coroutine";
}

std::string to_json(const Interval& span) {
    constexpr std::array categories{"frame", "phase", "coroutine"};
    std::string json = R"({"ph":"X","pid":1,"tid":1,"name":)" + in_quotes(name_of(span));
    json.append(R"(,"cat":")").append(categories[static_cast<std::size_t>(span.kind)]);
    json +=
        R"(","ts":)" + in_microseconds(span.start) + R"(,"dur":)" + in_microseconds(span.end - span.start);
    json += span.kind == Kind::Slice ? R"(,"args":{"id":)" : R"(,"args":{"frame":)";
    return json + std::to_string(span.number) + "}}";
}

// A span is filed whole, when it ends, so dropping the oldest never leaves half of one.
class Recorder final : public Observer, Pinned {
public:
    Recorder(Core& scheduler, std::size_t max_events)
        : core_(scheduler), max_events_(max_events), key_as_observer_(scheduler.observers.add(*this)) {}
    ~Recorder() override { detach(); }

    void detach() noexcept { core_.observers.remove(key_as_observer_); }

    void on_frame_begin() override { begin(Kind::Frame, frame(), {}); }
    void on_frame_end() override { end(Kind::Frame); }
    void on_phase_begin(Phase phase) override {
        begin(Kind::Phase, frame(), core_.frame.phases.name_of(phase));
    }
    void on_phase_end(Phase /*phase*/) override { end(Kind::Phase); }
    void on_resume(const Coroutine<>& coroutine) override {
        const Result& result = *Result::of(coroutine);
        begin(Kind::Slice, coroutine.id(), result.name, result.started_at);
    }
    void on_suspend(const Coroutine<>& coroutine) override {
        if (!open_.empty() && open_.back().number == coroutine.id()) end(Kind::Slice);
    }
    // Slices nest when one coroutine starts or stops another.
    void on_detour(const Coroutine<>& /*coroutine*/) override {}
    void on_detour_end(const Coroutine<>& /*coroutine*/) override {}

    void end_all() noexcept {
        while (!open_.empty()) end(open_.back().kind);
    }
    [[nodiscard]] const std::deque<Interval>& spans() const noexcept { return spans_; }
    [[nodiscard]] std::uint64_t dropped() const noexcept { return dropped_; }

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] std::uint64_t frame() const noexcept { return core_.real_time.clocks.frame(); }
    [[nodiscard]] std::int64_t now() const noexcept {
        return std::chrono::nanoseconds(Clock::now() - origin_).count();
    }

    // The place stands in for a missing name. It is copied, since it may be in a plug-in that is unloaded.
    void begin(Kind kind, std::uint64_t number, std::string_view name, SourceLocation place = {}) noexcept {
        const bool by_place = name.empty() && place.file != nullptr;
        if (by_place) name = place.file;
        try {
            if (open_.size() == open_.capacity()) open_.reserve(2 * open_.size() + 8);
            if (!name.empty() && (latest_ == nullptr || latest_->first != name))
                latest_ = &*names_.try_emplace(key_.assign(name)).first;
        } catch (const std::bad_alloc&) {
            ++dropped_;
            return;
        }
        Interval& span = open_.emplace_back();
        span.kind = kind;
        span.line = by_place ? place.line : 0;
        span.number = number;
        if (!name.empty()) ++(span.name = latest_)->second;
        span.start = now();
    }

    // What began before the recording did is not open, and is passed over.
    void end(Kind kind) noexcept {
        if (open_.empty() || open_.back().kind != kind) return;
        const std::int64_t time = now();
        if (spans_.size() == max_events_) {
            drop(spans_.front());
            spans_.pop_front();
        }
        try {
            spans_.emplace_back(open_.back()).end = time;
        } catch (const std::bad_alloc&) {
            drop(open_.back());
        }
        open_.pop_back();
    }

    void drop(const Interval& span) noexcept {
        ++dropped_;
        if (span.name == nullptr || --span.name->second != 0) return;
        names_.erase(names_.find(span.name->first));
        latest_ = nullptr;
    }

    Core& core_;
    std::size_t max_events_;
    Clock::time_point origin_ = Clock::now();
    Names names_;
    Names::value_type* latest_ = nullptr;  // Neighbours tend to share a name.
    std::string key_;                      // kept, so that looking a name up does not allocate
    std::vector<Interval> open_;           // outermost first
    std::deque<Interval> spans_;
    std::uint64_t dropped_ = 0;
    std::uint64_t key_as_observer_;
};

}  // namespace
}  // namespace detail

using detail::Recorder;

void Scheduler::start_trace(std::size_t max_events) {
    if (max_events == 0) throw std::invalid_argument("weft: start_trace() needs a max_events of at least 1.");
    core_->check_thread();
    const auto recorder = std::make_shared<Recorder>(*core_, max_events);
    core_->trace = recorder;
    if (core_->frame.is_open) recorder->on_frame_begin();
    detail::Task* caller = detail::this_thread().running;
    if (caller != nullptr && caller->core == core_) core_->observers.tell(*caller, detail::Happening::Resume);
}

void Scheduler::stop_trace(std::ostream& out) {
    core_->check_thread();
    const auto recorder = std::static_pointer_cast<Recorder>(std::exchange(core_->trace, nullptr));
    if (recorder != nullptr) recorder->detach();

    // Unformatted, so that the stream's locale and flags change nothing.
    const auto write = [&out](std::string_view text) {
        out.write(text.data(), static_cast<std::streamsize>(text.size()));
    };
    write(R"({"traceEvents":[)");
    if (recorder != nullptr) {
        recorder->end_all();
        const char* before = "\n";
        for (const detail::Interval& span : recorder->spans()) {
            write(std::exchange(before, ",\n"));
            write(to_json(span));
        }
    }
    write("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":");
    write(std::to_string(recorder != nullptr ? recorder->dropped() : 0) + "}}\n");
}

}  // namespace weft
