#include "rewind/world.hpp"

#include "base/outside.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <utility>

namespace weft::detail::rewind {
namespace {

using Span = std::span<const std::byte>;

std::uint64_t next_world_id() noexcept {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

Span bytes_at(const void* start, std::size_t size) noexcept {
    return {static_cast<const std::byte*>(start), size};
}
Span bytes_of(const char* text) noexcept { return bytes_at(text, std::strlen(text) + 1); }

std::uint64_t hashed(std::uint64_t before, Span bytes) noexcept {
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return std::rotl(before * 31, 17) + std::hash<std::string_view>()(text);
}

void find_calls(std::uintptr_t address, OnPlace on_place) noexcept {
    try {
        for (const CodePlace& call : find_user_calls(address))
            on_place(call.file.c_str(), call.line, call.function.c_str());
    } catch (const std::bad_alloc&) {  // The dump does without them.
    }
}

ErrorReport read_error(const std::byte* error) {
    const char* next = reinterpret_cast<const char*>(error + sizeof(int));
    ErrorReport made;
    for (std::string* text : {&made.coroutine_name, &made.message, &made.owner_name, &made.started_at.file}) {
        next += text->assign(next).size() + 1;
    }
    made.started_at.line = load<int>(error);
    made.error = std::make_exception_ptr(Error(made.message));
    return made;
}

void print(std::uint64_t frame, const ErrorReport& report) {
    std::string where = "frame " + std::to_string(frame) + " of a simulation";
    if (!report.coroutine_name.empty()) where += ", in '" + report.coroutine_name + "'";
    if (!report.owner_name.empty()) where += ", of '" + report.owner_name + "'";
    if (!report.started_at.file.empty())
        where += ", started at " + report.started_at.file + ":" + std::to_string(report.started_at.line);
    std::fprintf(stderr, "weft: error in %s: %s\n", where.c_str(), report.message.c_str());
}

}  // namespace

std::pair<Record, Span> Record::take(Span& records) noexcept {
    const auto record = load<Record>(records.data());
    const Span bytes = records.subspan(sizeof(Record), record.size);
    records = records.subspan(sizeof(Record) + record.size);
    return {record, bytes};
}

World::World(const std::filesystem::path& path, const Types& its_types, SimulationOptions options)
    : types(its_types),
      path_(path.empty() ? "." : absolute(path)),
      options_(std::move(options)),
      id_(next_world_id()) {
    host_.self = this;
    host_.on_effect = [](void* self, const void* effect) noexcept {
        auto& world = *static_cast<World*>(self);
        return world.add(Record::Kind::Effect, {bytes_at(effect, world.types.effect.size)});
    };
    host_.on_error = [](void* self, const std::array<const char*, 4>& texts, int line) noexcept {
        return static_cast<World*>(self)->add(
            Record::Kind::Error, {bytes_at(&line, sizeof(line)), bytes_of(texts[0]), bytes_of(texts[1]),
                                  bytes_of(texts[2]), bytes_of(texts[3])});
    };
    host_.on_text = [](void* self, const char* text) noexcept {
        try {
            static_cast<World*>(self)->text_ = text;
        } catch (const std::bad_alloc&) {
            static_cast<World*>(self)->text_ = "out of memory";  // This fits in any string.
        }
    };
    host_.find_calls = find_calls;
    open();
    end_frame();
}

// on_error is only for what is confirmed, and may be gone by now.
World::~World() {
    library_.reset();
    for (Span rest : {Span(due_).subspan(given_), Span(position.pending)}) {
        while (!rest.empty()) {
            const auto [record, bytes] = Record::take(rest);
            if (record.kind == Record::Kind::Error) print(record.frame, read_error(bytes.data()));
        }
    }
}

void World::open() {
    library_.emplace(path_, types);
    raise(library_->guest().open(host_));
}

void World::check_thread() const {
    if (!library_)
        throw UsageError("weft: a Simulation was used after restore() had failed to load it again.");
    if (!library_->is_own_thread())
        throw UsageError("weft: a Simulation was used from another thread than the one that made it.");
}

void World::raise(Outcome outcome) const {
    switch (outcome) {
        case Outcome::Fine: return;
        case Outcome::Usage: throw UsageError(text_);
        case Outcome::Limit: throw LimitError(text_);
        case Outcome::Argument: throw std::invalid_argument(text_);
        case Outcome::Other: throw Error(text_);
    }
}

bool World::add(Record::Kind kind, std::initializer_list<Span> parts) noexcept {
    Record record{position.frame, kind, 0};
    for (const Span part : parts) record.size += static_cast<std::uint32_t>(part.size());
    Bytes& pending = position.pending;
    const std::size_t before = pending.size();
    try {
        pending.resize(before + sizeof(record) + record.size);
    } catch (const std::bad_alloc&) {
        return false;
    }
    std::byte* to = std::ranges::copy(bytes_at(&record, sizeof(record)), &pending[before]).out;
    for (const Span part : parts) to = std::ranges::copy(part, to).out;
    return true;
}

void World::end_frame() {
    if (!add(Record::Kind::End, {bytes_at(&position.history, sizeof(position.history))}))
        throw std::bad_alloc();
}

void World::step(const void* input, double dt) {
    if (!std::isfinite(dt) || dt < 0)
        throw std::invalid_argument("weft: Simulation::step() needs a dt that is finite, and not negative.");
    for (const Span part : {bytes_at(&dt, sizeof(dt)), bytes_at(input, types.input.size)}) {
        position.history = hashed(position.history, part);
        if (!library_->is_sealed()) steps_.insert(steps_.end(), part.begin(), part.end());
    }
    ++position.frame;
    const Outcome outcome = library_->guest().step(input, dt);
    end_frame();
    raise(outcome);
}

void World::save(Checkpoint& checkpoint) {
    checkpoint.world_ = 0;  // until it is whole
    std::vector<Range>& parts = checkpoint.parts_;
    Bytes& bytes = checkpoint.bytes_;
    // Nothing may be thrown through the library. So if the room proves too little, this begins again with
    // more.
    for (;;) {
        std::size_t count = 0;
        std::size_t size = 0;
        const auto copy = [&](Range part) noexcept {
            const std::size_t at = std::exchange(size, size + part.size);
            if (++count > parts.size() || size > bytes.size()) return;
            parts[count - 1] = part;
            std::copy_n(part.start, part.size, bytes.data() + at);
        };
        if (library_->is_sealed()) {
            std::ranges::for_each(library_->statics(), copy);
            library_->guest().for_each_part(copy);
        } else {
            copy({steps_.data(), steps_.size()});
        }
        checkpoint.part_count_ = count;
        checkpoint.size_ = size;
        if (count <= parts.size() && size <= bytes.size()) break;
        if (count > parts.size()) parts.resize(count + count / 4);
        if (size > bytes.size()) bytes = Bytes(size + size / 4);
    }
    checkpoint.position_.pending.reserve(position.pending.capacity());
    checkpoint.position_ = position;
    checkpoint.unconfirmed_ = unconfirmed_;
    checkpoint.world_ = id_;
}

Span World::unconfirmed_in(const Checkpoint& checkpoint) const {
    const auto refuse = [](const std::string& what) {
        throw UsageError("weft: Simulation::restore() was given " + what + ".");
    };
    if (checkpoint.world_ == 0 || checkpoint.parts_.empty())
        refuse("an empty checkpoint. Fill it with save()");
    if (checkpoint.world_ != id_) refuse("a checkpoint of another simulation");
    Span records = checkpoint.position_.pending;
    if (checkpoint.unconfirmed_ == unconfirmed_) return records;

    const std::uint64_t confirmed = unconfirmed_ - 1;
    while (!records.empty()) {
        const auto [record, bytes] = Record::take(records);
        if (record.kind != Record::Kind::End || record.frame != confirmed) continue;
        if (load<std::uint64_t>(bytes.data()) == confirmed_history_) return records;
        refuse("a checkpoint from other inputs than those that confirm() has made final, up to frame " +
               std::to_string(confirmed));
    }
    refuse("a checkpoint of frame " + std::to_string(checkpoint.frame()) + ", but frame " +
           std::to_string(confirmed) +
           " is confirmed. Call confirm() only for frames that will not be played again");
    return {};
}

void World::restore(const Checkpoint& checkpoint) {
    const Span pending = unconfirmed_in(checkpoint);
    position.pending.reserve(pending.size());
    const std::byte* from = checkpoint.bytes_.data();
    if (library_->is_sealed()) {
        for (const Range& part : std::span(checkpoint.parts_).first(checkpoint.part_count_)) {
            std::memcpy(part.start, from, part.size);
            from += part.size;
        }
    } else {
        play_again({from, checkpoint.size_});
    }
    position.frame = checkpoint.position_.frame;
    position.history = checkpoint.position_.history;
    position.pending.assign(pending.begin(), pending.end());
}

void World::play_again(Span steps) {
    steps_.assign(steps.begin(), steps.end());
    open();
    for (; !steps.empty(); steps = steps.subspan(sizeof(double) + types.input.size)) {
        library_->guest().step(steps.data() + sizeof(double), load<double>(steps.data()));
    }
}

// A callback may throw, or call the simulation, so all is settled before the first.
void World::confirm(std::uint64_t frame, FunctionRef<void(const void*)> on_effect) {
    if (static_cast<std::int64_t>(frame) < 0) {
        throw UsageError("weft: Simulation::confirm() was given frame " +
                         std::to_string(static_cast<std::int64_t>(frame)) +
                         ". Subtract from frame() only once it is large enough.");
    }
    Bytes& pending = position.pending;
    std::uint64_t history = confirmed_history_;
    Span rest = pending;
    while (!rest.empty() && load<Record>(rest.data()).frame <= frame) {
        const auto [record, bytes] = Record::take(rest);
        if (record.kind == Record::Kind::End) history = load<std::uint64_t>(bytes.data());
    }
    const auto end = pending.end() - std::ssize(rest);
    due_.insert(due_.end(), pending.begin(), end);
    pending.erase(pending.begin(), end);
    unconfirmed_ = std::max(unconfirmed_, std::min(frame, position.frame) + 1);
    confirmed_history_ = history;

    while (given_ != due_.size()) {
        rest = Span(due_).subspan(given_);
        const auto [record, bytes] = Record::take(rest);
        given_ = due_.size() - rest.size();
        if (record.kind == Record::Kind::Effect) on_effect(bytes.data());
        if (record.kind != Record::Kind::Error) continue;
        const ErrorReport report = read_error(bytes.data());
        options_.on_error ? options_.on_error(report) : print(record.frame, report);
    }
    due_.clear();
    given_ = 0;
}

}  // namespace weft::detail::rewind
