#include <weft/edges/save_check.hpp>

namespace weft::detail::save {
namespace {

// The script, running in a scheduler of its own from some frame on.
class Run {
public:
    Run(const void* start, Progress from, std::size_t frames, const WorldOps& ops,
        const SaveCheckOptions& options)
        : world(ops.copy(start)),
          progress(std::move(from)),
          options_(options),
          scheduler_({.on_error = [this](const ErrorReport& report) { error_ = report.error; }}),
          owner_(scheduler_) {
        if (options.before_frame) options.before_frame(frames, scheduler_, owner_);
        script_ = owner_.start_coroutine([this, &ops] { progress.run([&] { ops.script(world.get()); }); });
        pass_errors_on();
    }

    // Runs the frame that follows so many.
    void tick(std::size_t frames) {
        scheduler_.tick(options_.dts[frames % options_.dts.size()]);
        if (options_.before_frame) options_.before_frame(frames + 1, scheduler_, owner_);
        pass_errors_on();
    }
    [[nodiscard]] bool is_done() const noexcept { return script_.is_done(); }

    const std::shared_ptr<void> world;
    Progress progress;

private:
    void pass_errors_on() const {
        if (script_.status() == Status::Failed) script_.value();
        if (error_ != nullptr) std::rethrow_exception(error_);
    }

    const SaveCheckOptions& options_;
    std::exception_ptr error_;
    Scheduler scheduler_;
    Owner owner_;
    Coroutine<> script_;
};

struct Moment {
    std::shared_ptr<void> world;
    std::string save;
    std::vector<std::string> positions;
    bool is_done;
};

std::string place(std::size_t frame, const std::vector<std::string>& positions) {
    std::string text = "frame " + std::to_string(frame);
    for (const std::string& path : positions)
        text.append(&path == positions.data() ? ", in step '" : " and '").append(path) += '\'';
    return positions.empty() ? text + ", outside any step" : text;
}

[[noreturn]] void fail(const std::vector<Moment>& played, std::size_t saved_in, std::size_t frame) {
    const std::string saved = "weft: a save made in " + place(saved_in, played[saved_in].positions);
    if (frame == saved_in) {
        throw SaveError(saved +
                        ", changes the world as soon as it is loaded. An effect before that step, or in it "
                        "before a wait, needs a step of its own.");
    }
    throw SaveError(saved + ", plays differently from " + place(frame, played[frame - 1].positions) +
                    ". A timed wait is not a step, or the script goes by something that is not saved.");
}

}  // namespace

std::size_t check_saves(const void* world, const WorldOps& ops, const SaveCheckOptions& options) {
    if (options.dts.empty()) throw std::invalid_argument("weft: check_saves() needs at least one dt.");
    std::vector<Moment> played;
    for (Run run(world, {}, 0, ops, options);; run.tick(played.size() - 1)) {
        played.push_back(
            {ops.copy(run.world.get()), run.progress.to_json(), run.progress.positions(), run.is_done()});
        if (run.is_done() || played.size() > options.most_frames) break;
    }
    for (std::size_t saved_in = 0; saved_in != played.size(); ++saved_in) {
        Run run(played[saved_in].world.get(), Progress::from_json(played[saved_in].save), saved_in, ops,
                options);
        for (std::size_t frame = saved_in; frame != played.size(); ++frame) {
            if (frame != saved_in) run.tick(frame - 1);
            const Moment& expected = played[frame];
            if (!ops.equal(run.world.get(), expected.world.get()) || run.is_done() != expected.is_done) {
                fail(played, saved_in, frame);
            }
        }
    }
    return played.size();
}

}  // namespace weft::detail::save
