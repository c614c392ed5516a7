#include "rewind/world.hpp"

#include "base/outside.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail::rewind {
namespace {

std::uint64_t next_world_id() noexcept {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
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

}  // namespace

World::World(const std::filesystem::path& library, const HostTypes& its_types, SimulationOptions options)
    : types(its_types),
      outbox(types.same_effect, std::move(options.on_error)),
      path_(library.empty() ? "." : absolute(library)),
      data_(options.data.begin(), options.data.end()),
      id_(next_world_id()),
      input_(types.input.size),
      view_(types.view.size + types.view.alignment) {
    host_.self = this;
    host_.data = data_;
    host_.on_effect = [](void* self, const void* effect) noexcept {
        return static_cast<World*>(self)->add_effect(effect);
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

World::~World() {
    library_.reset();
    outbox.print_errors_left(position);
}

std::unique_ptr<World> World::twin() const {
    return std::make_unique<World>(path_, types, SimulationOptions{.data = data_});
}

void World::open() {
    library_.emplace(path_, types);
    call(&Guest::open, host_);
}

void World::check_thread() const {
    if (!library_)
        throw UsageError("weft: a Simulation was used after restore() had failed to load it again.");
    if (!library_->is_own_thread())
        throw UsageError("weft: a Simulation was used from another thread than the one that made it.");
}

void World::raise(ErrorKind failure) const {
    switch (failure) {
        case ErrorKind::None: return;
        case ErrorKind::Usage: throw UsageError(text_);
        case ErrorKind::Limit: throw LimitError(text_);
        case ErrorKind::Argument: throw std::invalid_argument(text_);
        case ErrorKind::Other: throw Error(text_);
    }
}

// The two sides may be of different compilers, and one may know what the other does not.
void World::clear_padding(TypeMark Types::*type, void* value) const noexcept {
    (types.*type).clear_padding(value);
    (library_->guest().types.*type).clear_padding(value);
}

bool World::points_inside(const TypeMark& type, const std::byte* value) const noexcept {
    for (std::size_t at = 0; type.has_pointer && at + sizeof(void*) <= type.size; at += sizeof(void*)) {
        if (library_->rewinds(load<std::uintptr_t>(value + at))) return true;
    }
    return false;
}

void World::drop_addresses(const TypeMark& type, std::span<std::byte> value) const noexcept {
    const Range data{const_cast<std::byte*>(data_.data()), data_.size()};
    for (std::size_t at = 0; type.has_pointer && at + sizeof(void*) <= type.size; at += sizeof(void*)) {
        auto word = load<std::uintptr_t>(&value[at]);
        for (const Range& range : {library_->image(), data}) {
            if (range.contains(word)) word -= reinterpret_cast<std::uintptr_t>(range.start) - 1;
        }
        std::memcpy(&value[at], &word, sizeof(word));
    }
}

ErrorKind World::add_effect(const void* effect) noexcept {
    if (!add(Record::Kind::Effect, {bytes_at(effect, types.effect.size)})) return ErrorKind::Limit;
    Bytes& pending = position.pending;
    std::byte* copy = &pending[pending.size() - types.effect.size];
    clear_padding(&Types::effect, copy);
    if (!points_inside(types.effect, copy)) return ErrorKind::None;
    pending.resize(pending.size() - types.effect.size - sizeof(Record));
    return ErrorKind::Usage;
}

bool World::add(Record::Kind kind, std::initializer_list<Span> parts) noexcept {
    try {
        return Record::add(position.pending, position.frame, kind, parts), true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

void World::end_frame() {
    Record::add(position.pending, position.frame, Record::Kind::End,
                {bytes_at(&position.history, sizeof(position.history))});
}

void World::step(const void* input, double dt) {
    const Guest& guest = library_->guest();
    const SimulationModes modes(&guest);
    raise(guest.check_dt(dt));
    std::memcpy(input_.data(), input, input_.size());
    clear_padding(&Types::input, input_.data());
    for (const Span part : {bytes_at(&dt, sizeof(dt)), Span(input_)}) {
        position.history = hashed(position.history, part);
        if (!library_->is_sealed()) steps_.insert(steps_.end(), part.begin(), part.end());
    }
    ++position.frame;
    const ErrorKind failure = guest.step(input_.data(), dt);
    end_frame();
    raise(failure);
}

std::span<std::byte> World::comparable_view() {
    std::ranges::fill(view_, std::byte{});
    void* place = view_.data();
    std::size_t room = view_.size();
    auto* made = static_cast<std::byte*>(std::align(types.view.alignment, types.view.size, place, room));
    types.make_view(made);
    view(made);
    clear_padding(&Types::view, made);
    if (points_inside(types.view, made)) {
        throw UsageError(
            "weft: this simulation's View points into it, so two copies cannot be compared by that. Give the "
            "game a `std::uint64_t checksum() const`.");
    }
    drop_addresses(types.view, {made, types.view.size});
    return {made, types.view.size};
}

std::uint64_t World::checksum() {
    if (!has_checksum()) return hashed(0, comparable_view());
    std::uint64_t sum = 0;
    call(&Guest::checksum, &sum);
    return sum;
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
            library_->guest().for_each_part(copy);
            std::ranges::for_each(library_->statics(), copy);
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
    checkpoint.settled_ = outbox.settled();
    checkpoint.world_ = id_;
}

void World::check_own(const Checkpoint& checkpoint, const char* call) const {
    const bool is_empty = checkpoint.world_ == 0 || checkpoint.parts_.empty();
    if (!is_empty && checkpoint.world_ == id_) return;
    throw UsageError(
        std::string("weft: Simulation::") + call + "() was given " +
        (is_empty ? "an empty checkpoint. Fill it with save()." : "a checkpoint of another simulation."));
}

void World::restore(const Checkpoint& checkpoint) {
    check_own(checkpoint, "restore");
    std::string objection;
    const Span pending = outbox.unconfirmed_in(checkpoint.position_, checkpoint.settled_, objection);
    if (!objection.empty()) throw UsageError("weft: Simulation::restore() was given " + objection + ".");
    copy_back(checkpoint, pending);
}

void World::jump_to(const Checkpoint& checkpoint) {
    check_own(checkpoint, "jump_to");
    std::string objection;
    copy_back(checkpoint, outbox.unconfirmed_in(checkpoint.position_, checkpoint.settled_, objection));
    outbox.begin_history(position, objection.empty());
}

void World::copy_back(const Checkpoint& checkpoint, Span pending) {
    position.pending.reserve(pending.size());
    const std::byte* from = checkpoint.bytes_.data();
    if (!library_->is_sealed()) {
        play_again({from, checkpoint.size_});
    } else if (library_->guest().bring_back_stacks(from)) {
        for (const Range& part : std::span(checkpoint.parts_).first(checkpoint.part_count_)) {
            std::memcpy(part.start, from, part.size);
            from += part.size;
        }
    } else {
        throw LimitError(
            "weft: the system has no mappings for the stacks of this checkpoint. Raise vm.max_map_count.");
    }
    position.frame = checkpoint.position_.frame;
    position.history = checkpoint.position_.history;
    position.pending.assign(pending.begin(), pending.end());
}

void World::play_again(Span steps) {
    steps_.assign(steps.begin(), steps.end());
    open();
    for (; !steps.empty(); steps = steps.subspan(sizeof(double) + types.input.size)) {
        const SimulationModes modes(&library_->guest());
        library_->guest().step(steps.data() + sizeof(double), load<double>(steps.data()));
    }
}

}  // namespace weft::detail::rewind
