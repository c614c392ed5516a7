#pragma once

#include "save/text/format.hpp"

namespace weft::detail::save {

// Values, as Entry keeps them. A dry run only counts them.
struct ValueList {
    std::uint64_t count = 0;
    std::string lines;
};

// One element of a save's "steps", as it was read; or what the save says of the script itself.
struct StepFields {
    std::optional<std::string> name;
    std::optional<std::uint64_t> in;
    std::string turns;
    ValueList values;
    std::string began;
    std::string marks;
    std::string waiters;
    std::string state;
    std::optional<Sweep> sweep;
    std::optional<double> seconds;
    std::optional<double> frames;
    std::optional<std::string> clock;
    std::optional<std::string> due;
    double rank = 0;
    ValueList handed;

    // Version 1 has these in place of `turns` and `began`.
    std::uint64_t done = 0;
    bool under_way = false;
    std::uint64_t order = 0;
};

// The parts of one save lie side by side in this, which each of its nodes keeps alive. Scattered over a used
// heap, they take half as long again to load.
class Arena {
public:
    Arena() noexcept {}  // NOLINT(modernize-use-equals-default): make_shared would clear its bytes

    [[nodiscard]] std::pmr::memory_resource* memory() noexcept { return &memory_; }

private:
    std::array<std::byte, 3072> first_;
    std::pmr::monotonic_buffer_resource memory_{first_.data(), first_.size(),
                                                std::pmr::new_delete_resource()};
};

// Checks the steps of a save, in order, and puts them together. A dry run keeps only a few bytes for each.
class Builder {
public:
    explicit Builder(bool is_dry_run);

    // These give what is wrong, or nothing.
    std::string add(StepFields& step);
    std::string finish(const StepFields& itself, bool has_broken);

    [[nodiscard]] bool is_too_large() const noexcept { return weight_.is_too_great(); }
    // Whether any step has the keys of version 1, or those of version 2.
    bool has_counts = false;
    bool has_orders = false;
    bool has_empty_step = false;  // which only version 1 may have

    std::shared_ptr<Script> script;

private:
    [[nodiscard]] std::pmr::memory_resource* memory() const noexcept;
    [[nodiscard]] std::shared_ptr<Node> make_node(Node* within, std::string_view name) const;
    std::string add_turns(StepFields& step, Entry& entry);
    std::string fill(const StepFields& step, Node& node);

    bool is_dry_run_;
    std::shared_ptr<Arena> arena_;  // null in a dry run
    Weight weight_;
    std::vector<std::uint16_t> depths_;  // of each step so far that is unfinished; 0 for the others
    std::vector<Node*> nodes_;           // the same, or null
};

}  // namespace weft::detail::save
