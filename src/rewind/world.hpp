#pragma once

#include "rewind/library.hpp"
#include "rewind/outbox.hpp"

namespace weft::detail::rewind {

// The host's side of one simulation: it plays it, and copies it to and from checkpoints.
class World {
public:
    World(const std::filesystem::path& library, const HostTypes& its_types, SimulationOptions options);
    ~World();

    // Another of the same game, at frame 0.
    [[nodiscard]] std::unique_ptr<World> twin() const;

    void check_thread() const;
    void step(const void* input, double dt);
    void view(void* view) { call(&Guest::view, view); }
    const std::string& dump() { return call(&Guest::dump), text_; }
    void save(Checkpoint& checkpoint);
    void restore(const Checkpoint& checkpoint);
    void jump_to(const Checkpoint& checkpoint);

    [[nodiscard]] bool has_checksum() const noexcept { return library_->guest().has_checksum; }
    std::uint64_t checksum();
    // With no padding. Throws UsageError if it points into what rewinds.
    std::span<std::byte> comparable_view();
    // Turns pointers to constants and data into numbers that another copy of the library would have too.
    void drop_addresses(const TypeMark& type, std::span<std::byte> value) const noexcept;

    const HostTypes types;
    Position position;
    Outbox outbox;

private:
    template <class Function, class... Arguments>
    void call(Function Guest::*function, const Arguments&... arguments) {
        const SimulationModes modes(&library_->guest());
        raise((library_->guest().*function)(arguments...));
    }

    void open();
    void raise(ErrorKind failure) const;
    ErrorKind add_effect(const void* effect) noexcept;
    bool add(Record::Kind kind, std::initializer_list<Span> parts) noexcept;
    void end_frame();
    void clear_padding(TypeMark Types::*type, void* value) const noexcept;
    [[nodiscard]] bool points_inside(const TypeMark& type, const std::byte* value) const noexcept;
    void check_own(const Checkpoint& checkpoint, const char* call) const;
    void copy_back(const Checkpoint& checkpoint, Span pending);
    void play_again(Span steps);

    std::filesystem::path path_;
    const Bytes data_;
    std::uint64_t id_;
    Host host_{};
    std::optional<LoadedLibrary> library_;
    std::string text_;
    Bytes input_;
    Bytes view_;  // with room to align it
    // Each dt and input, if the library is not sealed. It is then restored by playing them again from the
    // start.
    Bytes steps_;
};

}  // namespace weft::detail::rewind
