// check_rewinds()

#include "rewind/world.hpp"

#include <algorithm>

namespace weft {
namespace detail::rewind {
namespace {

// All that the host can see of one frame.
struct Seen {
    Bytes state;
    Bytes output;
};

// Takes that frame's output away.
Seen look_at(World& world) {
    Seen seen{{}, std::exchange(world.position.pending, {})};
    try {
        const std::uint64_t sum = world.has_checksum() ? world.checksum() : 0;
        const Span state = world.has_checksum() ? bytes_at(&sum, sizeof(sum)) : world.comparable_view();
        seen.state.assign(state.begin(), state.end());
    } catch (const UsageError& error) {
        throw RewindError(error.what(), world.position.frame);
    }
    for (Span rest = seen.output; !rest.empty();) {
        const auto [record, bytes] = Record::take(rest);
        if (record.kind == Record::Kind::Effect)
            world.drop_addresses(world.types.effect, {const_cast<std::byte*>(bytes.data()), bytes.size()});
    }
    return seen;
}

// Null if they are the same.
const char* difference(const World& world, const Seen& one, const Seen& other) {
    // An operator== might follow pointers, which are no longer there.
    const auto are_same = [](const TypeMark& type, Same same, Span a, Span b) {
        return type.has_pointer ? std::ranges::equal(a, b) : same(a.data(), b.data());
    };
    const HostTypes& types = world.types;
    if (world.has_checksum() && one.state != other.state) return "checksum differs";
    if (!world.has_checksum() && !are_same(types.view, types.same_view, one.state, other.state))
        return "view differs";
    // Both end with the end of the frame.
    for (Span first = one.output, second = other.output; !first.empty();) {
        const auto [a, a_bytes] = Record::take(first);
        const auto [b, b_bytes] = Record::take(second);
        if (a.kind == Record::Kind::Error || b.kind == Record::Kind::Error) {
            if (a.kind != b.kind || !std::ranges::equal(a_bytes, b_bytes)) return "errors differ";
        } else if (a.kind != b.kind || (a.kind == Record::Kind::Effect &&
                                        !are_same(types.effect, types.same_effect, a_bytes, b_bytes))) {
            return "effects differ";
        }
    }
    return nullptr;
}

void require_same(const World& world, const Seen& one, const Seen& other, const char* when,
                  const char* advice) {
    const char* found = difference(world, one, other);
    if (found == nullptr) return;
    const std::uint64_t frame = world.position.frame;
    throw RewindError("weft: frame " + std::to_string(frame) + " plays differently " + when + ": its " +
                          found + ". Look for " + advice + ".",
                      frame);
}

struct Inputs {
    void play(World& world, std::size_t index) const {
        world.position.pending.clear();
        world.step(static_cast<const std::byte*>(first) + index % count * world.types.input.size, dt);
    }

    const void* first;
    std::size_t count;
    double dt;
};

void check_with_rewinds(World& world, const Checkpoint& start, const Inputs& inputs) {
    std::vector<Seen> straight;
    for (std::size_t index = 0; index != inputs.count; ++index) {
        inputs.play(world, index);
        straight.push_back(look_at(world));
    }
    world.restore(start);

    Checkpoint before;
    for (std::size_t index = 0; index != inputs.count; ++index) {
        world.save(before);
        for (std::size_t wrong = 0; wrong <= index % 8; ++wrong)
            inputs.play(world, index * 7 + wrong * 3 + 1);
        world.restore(before);
        inputs.play(world, index);
        require_same(world, look_at(world), straight[index], "after a rewind",
                     "a variable that is never set, a union in a type with no operator==, and a pointer to "
                     "the host's memory");
    }
}

void check_at_other_addresses(const World& world, const Inputs& inputs) {
    const std::unique_ptr<World> one = world.twin();
    const std::unique_ptr<World> other = world.twin();
    for (std::size_t index = 0;; ++index) {
        require_same(*one, look_at(*one), look_at(*other), "in a second copy, as it would for another player",
                     "what goes by an address: a hash or an order of pointers, a seed, or Lua's pairs()");
        if (index == inputs.count) return;
        inputs.play(*one, index);
        inputs.play(*other, index);
    }
}

}  // namespace
}  // namespace detail::rewind

void SimulationBase::check(const void* inputs, std::size_t count, double dt) {
    Checkpoint start;
    save(start);
    try {
        check_with_rewinds(world(), start, detail::rewind::Inputs{inputs, count, dt});
    } catch (...) {
        restore(start);
        throw;
    }
    restore(start);
    check_at_other_addresses(world(), detail::rewind::Inputs{inputs, count, dt});
}

}  // namespace weft
