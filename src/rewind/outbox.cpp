#include "rewind/outbox.hpp"

#include <algorithm>
#include <cstdio>

namespace weft::detail::rewind {
namespace {

using Kind = Record::Kind;

// So much of confirmed effects waits for a first call of predict(), which may never come.
constexpr std::size_t most_unasked_bytes = std::size_t{1} << 20;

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

// Takes those of the frames up to `last` off `records`.
Span take_frames(Span& records, std::uint64_t last) noexcept {
    const Span all = records;
    while (!records.empty() && load<Record>(records.data()).frame <= last) Record::take(records);
    return all.first(all.size() - records.size());
}

void append(Bytes& to, Span bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }
void drop_front(Bytes& bytes, std::size_t size) noexcept {
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(size));
}

}  // namespace

std::pair<Record, Span> Record::take(Span& records) noexcept {
    const auto record = load<Record>(records.data());
    const Span bytes = records.subspan(sizeof(Record), record.size);
    records = records.subspan(sizeof(Record) + record.size);
    return {record, bytes};
}

void Record::add(Bytes& records, std::uint64_t frame, Kind kind, std::initializer_list<Span> parts) {
    Record record{frame, kind, 0};
    for (const Span part : parts) record.size += static_cast<std::uint32_t>(part.size());
    const std::size_t before = records.size();
    records.resize(before + sizeof(record) + record.size);
    std::byte* to = std::ranges::copy(bytes_at(&record, sizeof(record)), &records[before]).out;
    for (const Span part : parts) to = std::ranges::copy(part, to).out;
}

void Outbox::Queue::give_out(FunctionRef<void(const Record&, const std::byte*)> give) {
    while (given != records.size()) {
        Span rest = left();
        const auto [record, bytes] = Record::take(rest);
        given = records.size() - rest.size();
        give(record, bytes.data());
    }
    records.clear();
    given = 0;
}

Outbox::Outbox(Same same_effect, std::function<void(const ErrorReport&)> on_error)
    : same_effect_(same_effect), on_error_(std::move(on_error)) {
    news_.records.reserve(2 * most_unasked_bytes);
}

Span Outbox::unconfirmed_in(const Position& saved, const Settled& then, std::string& objection) const {
    Span records = saved.pending;
    const std::uint64_t confirmed = settled_.frames - 1;
    if (then.jumps != settled_.jumps) {
        if (saved.frame != confirmed || saved.history != confirmed_history_)
            objection = "a checkpoint from before jump_to(). Jump to it too";
        return {};
    }
    if (then.frames == settled_.frames) return records;
    while (!records.empty()) {
        const auto [record, bytes] = Record::take(records);
        if (record.kind != Kind::End || record.frame != confirmed) continue;
        if (load<std::uint64_t>(bytes.data()) != confirmed_history_)
            objection =
                "a checkpoint from other inputs than those that confirm() has made final, up to frame " +
                std::to_string(confirmed);
        return records;
    }
    objection =
        "a checkpoint of frame " + std::to_string(saved.frame) + ", but frame " + std::to_string(confirmed) +
        " is confirmed. Call confirm() only for frames that will not be played again, or use jump_to()";
    return {};
}

void Outbox::make_room_for_news(std::size_t size) {
    Bytes& news = news_.records;
    if (!has_predicted_ && news.size() + size > 2 * most_unasked_bytes) {
        Span kept = news;
        while (kept.size() > most_unasked_bytes) Record::take(kept);
        drop_front(news, news.size() - kept.size());
    }
    if (news.size() + size > news.capacity()) news.reserve(2 * (news.size() + size));
}

// Marks the first equal effect of that frame as a Repeat, or gives false. It moves `unmatched`, a part of
// spare_, past those that no later call can want, so that effects which come in the same order take linear
// time.
bool Outbox::mark_repeat(Span& unmatched, std::uint64_t frame, Span effect) {
    for (Span rest = unmatched; !rest.empty() && load<Record>(rest.data()).frame <= frame;) {
        std::byte* place = spare_.data() + (rest.data() - spare_.data());
        const auto [record, bytes] = Record::take(rest);
        if (record.frame < frame || record.kind == Kind::Repeat) {
            if (place == unmatched.data()) unmatched = rest;
        } else if (same_effect_(effect.data(), bytes.data())) {
            const Record repeat{frame, Kind::Repeat, record.size};
            return std::memcpy(place, &repeat, sizeof(repeat)), true;
        }
    }
    return false;
}

// Frames after `last_frame` have yet to be played again, so what was predicted of them stands.
void Outbox::compare_with_predicted(const Position& now, std::uint64_t last_frame) {
    Span all_played = now.pending;
    Span played = take_frames(all_played, last_frame);
    Span later = predicted_;
    Span before = take_frames(later, last_frame);
    make_room_for_news(played.size() + before.size());
    spare_.clear();
    spare_.reserve(played.size() + later.size());  // Nothing below allocates.
    while (!played.empty()) {
        const auto [record, bytes] = Record::take(played);
        if (record.kind == Kind::Effect) Record::add(spare_, record.frame, Kind::Effect, {bytes});
    }
    for (Span unmatched = spare_; !before.empty();) {
        const auto [record, bytes] = Record::take(before);
        if (!mark_repeat(unmatched, record.frame, bytes))
            Record::add(news_.records, record.frame, Kind::Cancelled, {bytes});
    }
    for (Span rest = spare_; !rest.empty();) {
        const auto [record, bytes] = Record::take(rest);
        if (record.kind == Kind::Effect) Record::add(news_.records, record.frame, Kind::Effect, {bytes});
    }
    append(spare_, later);
    predicted_.swap(spare_);
}

void Outbox::settle(Position& now, std::uint64_t frame) {
    if (frame < settled_.frames) return;
    compare_with_predicted(now, frame);
    Span rest = now.pending;
    const Span final = take_frames(rest, frame);
    append(confirmed_.records, final);
    // The last of them is the end of that frame.
    confirmed_history_ = load<std::uint64_t>(final.last(sizeof(confirmed_history_)).data());
    settled_.frames = frame + 1;
    drop_front(now.pending, final.size());
    rest = predicted_;
    drop_front(predicted_, take_frames(rest, frame).size());
}

void Outbox::confirm(Position& now, std::uint64_t frame, OnEffect on_effect) {
    if (static_cast<std::int64_t>(frame) < 0) {
        throw UsageError("weft: Simulation::confirm() was given frame " +
                         std::to_string(static_cast<std::int64_t>(frame)) +
                         ". Subtract from frame() only once it is large enough.");
    }
    settle(now, std::min(frame, now.frame));
    confirmed_.give_out([&](const Record& record, const std::byte* bytes) {
        if (record.kind == Kind::Effect) on_effect(bytes);
        if (record.kind == Kind::Error)
            on_error_ ? on_error_(read_error(bytes)) : print(record.frame, read_error(bytes));
    });
}

void Outbox::predict(const Position& now, OnEffect on_effect, OnEffect on_cancelled) {
    has_predicted_ = true;
    compare_with_predicted(now, now.frame);
    news_.give_out([&](const Record& record, const std::byte* bytes) {
        record.kind == Kind::Effect ? on_effect(bytes) : on_cancelled(bytes);
    });
}

// What led up to `now` in the last history is final. The rest of that history will never come about.
void Outbox::begin_history(Position& now, bool follows_from_the_last) {
    if (follows_from_the_last) settle(now, now.frame);
    now.pending.clear();
    compare_with_predicted(now, ~std::uint64_t{0});
    settled_ = {settled_.jumps + 1, now.frame + 1};
    confirmed_history_ = now.history;
}

// on_error is only for what is confirmed, and may be gone by now.
void Outbox::print_errors_left(const Position& now) const {
    for (Span rest : {confirmed_.left(), Span(now.pending)}) {
        while (!rest.empty()) {
            const auto [record, bytes] = Record::take(rest);
            if (record.kind == Kind::Error) print(record.frame, read_error(bytes.data()));
        }
    }
}

}  // namespace weft::detail::rewind
