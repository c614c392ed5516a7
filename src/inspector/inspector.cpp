// weft's inspector, for Dear ImGui 1.86 or later. Compile this file with the game.
//
// Rows in view are described afresh in each frame. The rest, which matter only for sorting and filtering,
// take turns, and the tree is rebuilt less often as it grows. So a frame costs about the same however many
// there are.

#include <weft/diagnostics.hpp>
#include <weft/inspector.hpp>

#include <imgui.h>

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>
#include <unordered_set>

namespace weft {
namespace {

constexpr std::size_t work_per_frame = 250;  // coroutines to describe, to place in the tree, and to time
constexpr std::size_t most_errors = 100;
constexpr std::size_t crowd = 10;

enum Column { Name, Id, State, WaitingFor, Where, Left, Cpu, Position, ColumnCount };
constexpr std::array<const char*, ColumnCount> headings{"name", "id",   "state",    "waiting for",
                                                        "at",   "left", "us/frame", "position"};

struct Entry {
    CoroutineInfo info;
    double microseconds = 0;  // in all the frames that were timed
    std::size_t timed_frames = 0;

    [[nodiscard]] double cpu() const {
        return timed_frames != 0 ? microseconds / static_cast<double>(timed_frames) : 0;
    }
    [[nodiscard]] double left() const { return info.time_left.value_or(info.frames_left.value_or(-1)); }
    [[nodiscard]] std::string_view state() const {
        return info.stopping ? "stopping" : info.paused ? "paused" : info.running ? "running" : "waiting";
    }
};
using Entries = std::vector<std::unique_ptr<Entry>>;  // oldest first

Entry* find(const Entries& entries, std::uint64_t id) {
    const auto at =
        std::ranges::lower_bound(entries, id, {}, [](const auto& entry) { return entry->info.id; });
    return at != entries.end() && (*at)->info.id == id ? at->get() : nullptr;
}

bool comes_before(const Entry& a, const Entry& b, int column) {
    const auto place = [](const Entry& of) {
        return std::tie(of.info.waiting_at.file, of.info.waiting_at.line);
    };
    switch (column) {
        case Name: return a.info.name < b.info.name;
        case State: return a.state() < b.state();
        case WaitingFor: return a.info.waiting_for < b.info.waiting_for;
        case Where: return place(a) < place(b);
        case Left: return a.left() < b.left();
        case Cpu: return a.cpu() < b.cpu();
        case Position: return a.info.position < b.info.position;
        default: return a.info.id < b.info.id;
    }
}

// Users' words are never a format or a label, where % and ## would mean something.
void text(std::string_view words) { ImGui::TextUnformatted(words.data(), words.data() + words.size()); }

std::string brief(const CodePlace& place) {
    if (place.file.empty()) return "";
    return place.file.substr(place.file.find_last_of("/\\") + 1)
        .append(":")
        .append(std::to_string(place.line));
}

class ErrorLog final : public Observer {
public:
    std::deque<std::string> lines;  // newest first

private:
    [[nodiscard]] bool watches_coroutines() const noexcept override { return false; }
    void on_error(const ErrorReport& report) override {
        std::string line = report.owner_name;
        line.append(line.empty() ? "" : " / ")
            .append(report.coroutine_name)
            .append(" ")
            .append(brief(report.started_at));
        lines.push_front(line.append(": ").append(report.message));
        if (lines.size() > most_errors) lines.pop_back();
    }
};

// Times one frame, and detaches itself.
class Stopwatch final : public Observer {
public:
    explicit Stopwatch(Entries& entries) : entries_(entries) {}

    // The more stretches the last timed frame had, the more frames are left alone.
    void time_some_frames(Scheduler& scheduler) {
        if (is_attached_) return;
        stretches_ -= std::min(stretches_, work_per_frame);
        if (stretches_ != 0) return;
        guard_ = scheduler.observe(*this);
        is_attached_ = true;
    }

private:
    using Clock = std::chrono::steady_clock;

    void on_resume(const Coroutine<>& /*coroutine*/) override { began_ = Clock::now(); }
    void on_suspend(const Coroutine<>& coroutine) override {
        const std::chrono::duration<double, std::micro> taken = Clock::now() - began_;
        if (Entry* entry = find(entries_, coroutine.id())) entry->microseconds += taken.count();
        ++stretches_;
    }
    void on_frame_end() override {
        for (const auto& entry : entries_) ++entry->timed_frames;
        stretches_ = std::max(stretches_, entries_.size() / 4);
        is_attached_ = false;
        guard_.release();
    }

    Entries& entries_;
    Clock::time_point began_;
    std::size_t stretches_ = 0;
    bool is_attached_ = false;
    ObserverGuard guard_;
};

// The owners and coroutines, as the rows of a table.
class Tree {
public:
    struct Row {
        const OwnerInfo* owner;  // One of these two is null.
        Entry* entry;
        int depth;
        bool is_folded = false;
    };

    explicit Tree(Scheduler& scheduler) : scheduler_(scheduler) {}

    void update() {
        for (std::size_t left = std::min(entries.size(), work_per_frame); left != 0; --left)
            describe(*entries[next_ = (next_ + 1) % entries.size()]);
        work_left_ -= std::min(work_left_, work_per_frame);
        if (work_left_ == 0) rebuild();
    }
    void invalidate() { work_left_ = 0; }

    // Returns false if it has ended.
    bool describe(Entry& entry) const {
        CoroutineInfo now = scheduler_.describe(entry.info.id);
        if (now.id == 0) return false;
        entry.info = std::move(now);
        return true;
    }

    Entries entries;
    std::vector<Row> rows;
    std::vector<std::vector<std::uint64_t>> deadlocks;
    MemoryUse memory;
    std::unordered_set<std::uint64_t> toggled_owners;  // A crowded one begins folded, and any other open.
    ImGuiTextFilter filter;
    int sort_column = Id;
    bool descending = false;

private:
    // What a row hangs from: an owner's id times two, or a coroutine's and one more. The top is 0.
    using Key = std::uint64_t;

    void take_census() {
        Entries live;
        auto known = entries.begin();
        for (const std::uint64_t id : scheduler_.coroutine_ids()) {
            while (known != entries.end() && (*known)->info.id < id) ++known;
            const bool is_known = known != entries.end() && (*known)->info.id == id;
            live.push_back(is_known ? std::move(*known++)
                                    : std::make_unique<Entry>(Entry{scheduler_.describe(id)}));
        }
        entries = std::move(live);
        owners_ = scheduler_.owners();
        deadlocks = scheduler_.deadlocks();
        memory = scheduler_.memory_use();
    }

    [[nodiscard]] bool passes(const CoroutineInfo& info) {
        if (!filter.IsActive()) return true;
        words_.assign(info.name);
        for (const std::string* more : {&info.owner_name, &info.waiting_for, &info.position})
            words_.append("\n").append(*more);
        return filter.PassFilter(words_.c_str());
    }

    void rebuild() {
        take_census();
        std::vector<Entry*> shown;
        for (const auto& entry : entries) {
            if (passes(entry->info)) shown.push_back(entry.get());
        }
        std::ranges::stable_sort(shown, [this](const Entry* a, const Entry* b) {
            return descending ? comes_before(*b, *a, sort_column) : comes_before(*a, *b, sort_column);
        });

        // With a filter, the matches are listed flat.
        const bool nests = !filter.IsActive();
        std::unordered_map<Key, std::vector<Row>> beneath;
        for (Entry* entry : shown) {
            const CoroutineInfo& info = entry->info;
            const Entry* parent = nests && info.parent_id != 0 ? find(entries, info.parent_id) : nullptr;
            const bool under_parent =
                parent != nullptr && parent->info.owner_id == info.owner_id && info.parent_id < info.id;
            const bool under_owner =
                nests && std::ranges::binary_search(owners_, info.owner_id, {}, &OwnerInfo::id);
            beneath[under_parent  ? 2 * info.parent_id + 1
                    : under_owner ? 2 * info.owner_id
                                  : 0]
                .push_back({nullptr, entry, 0});
        }
        for (const OwnerInfo& owner : owners_) {
            if (nests) beneath[2 * owner.parent_id].push_back({&owner, nullptr, 0});
        }
        flatten(beneath);
        work_left_ = entries.size() + owners_.size();
    }

    void flatten(const std::unordered_map<Key, std::vector<Row>>& beneath) {
        std::vector<Row> pending;
        const auto open = [&](Key key, int depth) {
            const auto found = beneath.find(key);
            if (found == beneath.end()) return;
            for (auto row = found->second.rbegin(); row != found->second.rend(); ++row)
                pending.push_back({row->owner, row->entry, depth});
        };
        rows.clear();
        for (open(0, 0); !pending.empty();) {
            Row& row = rows.emplace_back(pending.back());
            pending.pop_back();
            if (row.entry != nullptr) {
                open(2 * row.entry->info.id + 1, row.depth + 1);
                continue;
            }
            const auto inside = beneath.find(2 * row.owner->id);
            const bool is_crowded = inside != beneath.end() && inside->second.size() > crowd;
            row.is_folded = is_crowded != toggled_owners.contains(row.owner->id);
            if (!row.is_folded) open(2 * row.owner->id, row.depth + 1);
        }
    }

    Scheduler& scheduler_;
    std::vector<OwnerInfo> owners_;
    std::string words_;
    std::size_t next_ = 0;
    std::size_t work_left_ = 0;
};

}  // namespace

class Inspector::Window {
public:
    explicit Window(Scheduler& scheduler)
        : scheduler_(scheduler), tree_(scheduler), guard_(scheduler.observe(errors_)) {}

    void draw() {
        stopwatch_.time_some_frames(scheduler_);
        tree_.update();
        draw_toolbar();
        draw_table();
        if (ImGui::BeginChild("details")) draw_details();
        ImGui::EndChild();
    }

private:
    void draw_toolbar() {
        const Coroutine<> selected = scheduler_.find(selected_);
        const auto button = [](const char* label) {
            const bool pressed = ImGui::Button(label);
            ImGui::SameLine();
            return pressed;
        };
        ImGui::BeginDisabled(selected.is_done());
        if (button("Pause")) selected.pause();
        if (button("Resume")) selected.resume();
        if (button("Stop")) selected.stop();
        if (button("Skip")) selected.skip();
        ImGui::EndDisabled();
        if (tree_.filter.Draw("filter", 14 * ImGui::GetFontSize())) tree_.invalidate();
        ImGui::SameLine();
        text(std::string("  ").append(std::to_string(scheduler_.coroutine_count())).append(" coroutines"));
        const auto in_kib = [](std::size_t bytes) { return static_cast<double>(bytes) / 1024; };
        ImGui::SameLine();
        ImGui::Text("  heap %.0f KiB, stacks %.0f KiB touched of %.0f", in_kib(tree_.memory.heap_bytes),
                    in_kib(tree_.memory.stack_bytes_touched), in_kib(tree_.memory.stack_bytes));
    }

    void draw_table() {
        constexpr ImGuiTableFlags flags = ImGuiTableFlags_Sortable | ImGuiTableFlags_ScrollY |
                                          ImGuiTableFlags_RowBg | ImGuiTableFlags_Resizable |
                                          ImGuiTableFlags_SizingStretchProp;
        const float share =
            selected_ == 0 && errors_.lines.empty() && tree_.deadlocks.empty() ? 0.97F : 0.65F;
        constexpr std::array<float, ColumnCount> widths{5, 1.3F, 2, 6, 4, 2, 2.2F, 6};
        if (!ImGui::BeginTable("coroutines", ColumnCount, flags,
                               {0, share * ImGui::GetContentRegionAvail().y}))
            return;
        ImGui::TableSetupScrollFreeze(0, 1);
        for (std::size_t column = 0; column != ColumnCount; ++column)
            ImGui::TableSetupColumn(headings[column], column == Id ? ImGuiTableColumnFlags_DefaultSort : 0,
                                    widths[column]);
        ImGui::TableHeadersRow();
        if (ImGuiTableSortSpecs* sort = ImGui::TableGetSortSpecs();
            sort != nullptr && sort->SpecsDirty && sort->SpecsCount != 0) {
            tree_.sort_column = sort->Specs->ColumnIndex;
            tree_.descending = sort->Specs->SortDirection == ImGuiSortDirection_Descending;
            sort->SpecsDirty = false;
            tree_.invalidate();
        }
        ImGuiListClipper clipper;
        for (clipper.Begin(static_cast<int>(tree_.rows.size())); clipper.Step();) {
            for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index)
                draw_row(tree_.rows[static_cast<std::size_t>(index)]);
        }
        ImGui::EndTable();
    }

    void draw_row(const Tree::Row& row) {
        const std::uint64_t id = row.owner != nullptr ? row.owner->id : row.entry->info.id;
        ImGui::TableNextRow();
        ImGui::TableNextColumn();
        ImGui::PushID(static_cast<int>(2 * id + (row.owner != nullptr ? 0 : 1)));
        const bool clicked = ImGui::Selectable("##row", row.entry != nullptr && id == selected_,
                                               ImGuiSelectableFlags_SpanAllColumns);
        ImGui::PopID();
        ImGui::SameLine(0, static_cast<float>(row.depth) * ImGui::GetFontSize());
        if (row.owner != nullptr) return draw_owner(*row.owner, row.is_folded, clicked);
        if (clicked) selected_ = id, stack_is_of_.clear();

        const bool is_live = tree_.describe(*row.entry);
        const CoroutineInfo& info = row.entry->info;
        text(!info.name.empty()             ? info.name
             : info.started_at.file.empty() ? "unnamed"
                                            : brief(info.started_at));
        cell(std::to_string(id));
        cell(is_live ? row.entry->state() : "done");
        if (!is_live) return;
        cell(info.waiting_for);
        cell(brief(info.waiting_at));
        ImGui::TableNextColumn();
        if (row.entry->left() >= 0) ImGui::Text(info.time_left ? "%.2f s" : "%.0f fr", row.entry->left());
        ImGui::TableNextColumn();
        ImGui::Text("%.1f", row.entry->cpu());
        cell(info.position);
    }

    void draw_owner(const OwnerInfo& owner, bool is_folded, bool clicked) {
        if (clicked && tree_.toggled_owners.erase(owner.id) == 0) tree_.toggled_owners.insert(owner.id);
        if (clicked) tree_.invalidate();
        ImGui::TextColored({0.5F, 0.9F, 0.8F, 1}, "%c %s", is_folded ? '+' : '-',
                           owner.name.empty() ? "owner" : owner.name.c_str());
        cell(std::to_string(owner.id));
        cell(!owner.active ? "inactive" : owner.paused ? "paused" : "");
        ImGui::TableNextColumn();
        if (owner.time_scale != 1) ImGui::Text("time scale %g", owner.time_scale);
    }

    static void cell(std::string_view words) {
        ImGui::TableNextColumn();
        text(words);
    }

    void draw_details() {
        for (const std::vector<std::uint64_t>& cycle : tree_.deadlocks) {
            std::string line = "deadlock:";
            for (const std::uint64_t id : cycle)
                line.append(" #").append(std::to_string(id)).append(" ").append(scheduler_.find(id).name());
            text(line);
        }
        if (const CoroutineInfo info = scheduler_.describe(selected_); info.id != 0) {
            // Finding names is slow, so the stack is read again only when the wait has moved.
            const std::string place = brief(info.waiting_at).append("/").append(info.position);
            if (std::exchange(stack_is_of_, place) != place) stack_ = scheduler_.call_stack(selected_);
            text(std::string("call stack, started at ").append(brief(info.started_at)));
            for (const CodePlace& call : stack_)
                text(std::string("  ").append(call.function).append("  ").append(brief(call)));
        }
        if (!errors_.lines.empty()) text("recent errors");
        for (const std::string& line : errors_.lines)
            ImGui::TextColored({1, 0.5F, 0.5F, 1}, "  %s", line.c_str());
    }

    Scheduler& scheduler_;
    Tree tree_;
    Stopwatch stopwatch_{tree_.entries};
    ErrorLog errors_;
    ObserverGuard guard_;
    std::uint64_t selected_ = 0;
    std::vector<CodePlace> stack_;
    std::string stack_is_of_;
};

Inspector::Inspector(Scheduler& scheduler) : window_(std::make_unique<Window>(scheduler)) {}
Inspector::~Inspector() = default;

void Inspector::draw(bool* open) {
    if (open != nullptr && !*open) return;
    ImGui::SetNextWindowSize({76 * ImGui::GetFontSize(), 26 * ImGui::GetFontSize()}, ImGuiCond_FirstUseEver);
    if (ImGui::Begin("weft", open)) window_->draw();
    ImGui::End();
}

}  // namespace weft
