#pragma once

#include "rewind/library.hpp"

#include <weft/rewind.hpp>

#include <optional>

namespace weft::detail::rewind {

// What a frame has put out. Each is followed by `size` bytes.
struct Record {
    enum class Kind : std::uint32_t {
        Effect,
        Error,  // a line, and then four texts that end in zeros
        End,    // the last of its frame: the history up to there
    };

    // Takes the first record off `records`, and gives its bytes.
    static std::pair<Record, std::span<const std::byte>> take(std::span<const std::byte>& records) noexcept;

    std::uint64_t frame;
    Kind kind;
    std::uint32_t size;
};

// The host's side of one simulation.
class World {
public:
    World(const std::filesystem::path& path, const Types& its_types, SimulationOptions options);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    void check_thread() const;
    void step(const void* input, double dt);
    void view(void* view) { raise(library_->guest().view(view)); }
    const std::string& dump() { return raise(library_->guest().dump()), text_; }
    void save(Checkpoint& checkpoint);
    void restore(const Checkpoint& checkpoint);
    void confirm(std::uint64_t frame, FunctionRef<void(const void*)> on_effect);

    const Types types;
    Position position;

private:
    void open();
    void raise(Outcome outcome) const;
    bool add(Record::Kind kind, std::initializer_list<std::span<const std::byte>> parts) noexcept;
    void end_frame();
    [[nodiscard]] std::span<const std::byte> unconfirmed_in(const Checkpoint& checkpoint) const;
    void play_again(std::span<const std::byte> steps);

    std::filesystem::path path_;
    SimulationOptions options_;
    std::uint64_t id_;
    Host host_;
    std::optional<LoadedLibrary> library_;
    std::string text_;

    std::uint64_t unconfirmed_ = 0;  // the first frame that is not confirmed
    std::uint64_t confirmed_history_ = 0;
    Bytes due_;  // confirmed, and given out up to `given_`
    std::size_t given_ = 0;
    // Each dt and input, if the library is not sealed. It is then restored by playing them again from the
    // start.
    Bytes steps_;
};

}  // namespace weft::detail::rewind
