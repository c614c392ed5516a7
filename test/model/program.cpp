#include "model/program.hpp"

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <random>
#include <string>

namespace weft::model {
namespace {

using Choices = std::vector<const char*>;

// How a statement reads, with $a, $b and $c for its arguments, and how often it is generated.
struct Form {
    unsigned weight;
    std::string text;
    std::array<Choices, 3> arguments{};
    int blocks = 0;
    const char* between = "";
};

// In the order of Op.
const std::vector<Form>& forms() {
    static const Choices handle{"h0", "h1", "h2", "h3"};
    static const Choices target{"h0", "h1", "h2", "h3", "this_coroutine()"};
    static const Choices owner{"owner0", "owner1", "scope"};
    static const Choices starter{"owner0.", "owner1.", "scope.", "scheduler.", ""};
    static const Choices event{"event0", "event1"};
    static const Choices token{"token0", "token1"};
    static const Choices scale{"1", "0", "0.5", "2"};
    static const Choices time{"0", "1/64", "2/64", "3/64", "4/64"};
    static const Choices count{"1", "2", "3"};
    static const Choices lock{"owner0.start_locked(\"a\"", "owner0.start_locked(\"a\", replace",
                              "owner0.start_locked(\"b\"", "owner0.start_locked(\"b\", replace",
                              "scope.start_locked(\"a\"",  "scope.start_locked(\"a\", replace"};
    static const Choices mutex{"mutex0", "mutex1"};
    static const Choices channel{"channel0", "channel1"};
    static const Choices behaviour{"b0", "b1", "b2"};
    static const Choices node{"b0", "b1", "b2", "owner0", "owner1"};
    static const std::vector<Form> all{
        {14, "yield_($a)", {count}},
        {8, "yield_(WaitForSeconds($a))", {time}},
        {2, "yield_(WaitForSeconds<UnscaledTime>($a))", {time}},
        {5, "yield_(WaitForPhase($a))", {Choices{"FixedUpdate", "Update", "LateUpdate", "EndOfFrame"}}},
        {6, "yield_ until asked $a times, doing", {count}, 1},
        {5, "yield_($a)", {event}},
        {5, "yield_($a)", {handle}},
        {3, "try $a.join()", {handle}},
        {5, "race", {}, 2, "against"},
        {3, "when_all", {}, 2, "and"},
        {8, "with an object", {}, 2, "whose destructor does"},
        {5, "with a Shield", {}, 1},
        {4, "with $a scope", {Choices{"an Owner", "a MovableOwner"}}, 1},
        {4,
         "try, with $a,",
         {Choices{"catch (std::exception&)", "catch (...)", "catch (...) and throw;"}},
         2,
         "handled by"},
        {12, "$a = $bstart_coroutine", {handle, starter}, 1},
        {7, "$a = $b, wait_seconds = $c)", {handle, lock, Choices{"10", "0", "2/64"}}, 1},
        {3, "$a = this_coroutine()", {handle}},
        {1, "$a = {}", {handle}},
        {1, "try $a.value()", {handle}},
        {8, "$a.stop()", {target}},
        {4, "$a.pause()", {target}},
        {5, "$a.resume()", {target}},
        {1, "$b = $a.hold()", {target, token}},
        {2, "$a = {}", {token}},
        {4, "throw"},
        {1, "yield_break()"},
        {2, "$a.stop_all_coroutines()", {owner}},
        {3, "destroy $a, and make another", {Choices{"owner0", "owner1"}}},
        {1, "$a.set_active($b)", {owner, Choices{"true", "false"}}},
        {2, "$a.pause()", {owner}},
        {3, "$a.resume()", {owner}},
        {1, "$b = $a.hold()", {owner, token}},
        {3, "$a.set_time_scale($b)", {owner, scale}},
        {5, "$a.set()", {event}},
        {2, "$a.reset()", {event}},
        {1, "scheduler.stop_all_coroutines()"},
        {1, "scheduler.set_time_scale($a)", {scale}},
        {1,
         "scheduler.tick($a)$b",
         {Choices{"1/64", "2/64", "0", "5/64"}, Choices{"", ", each phase in halves", ", from another thread",
                                                        ", changing threads between the halves of Update"}}},
        {8, "$a.skip()", {target}},
        {1, "scheduler.set_time_scale(2^-22)"},
        {2, "$a = other_scheduler.start_coroutine", {handle}, 1},
        {3, "other_scheduler.tick(1/64)"},
        {8, "with $a locked", {mutex}, 1},
        {6, "with both mutexes locked, from $a", {mutex}, 1},
        {2, "two children each hold both mutexes for a frame, three times, beside", {}, 1},
        {4, "with a permit", {}, 1},
        {6, "$a.send()", {channel}},
        {2, "$a.try_receive()", {channel}},
        {6,
         "receive from $a, $b",
         {channel, Choices{"plainly", "or the other, in a race", "in nested timeouts", "in a race against"}},
         1},
        {3, "in a generator's body", {}, 1},
        {2, "$a = create, whose start() does", {behaviour}, 1},
        {2, "destroy $a", {behaviour}},
        {4, "if (!try_yield($a)) note the stop", {count}},
        {2, "$a = deferred start_coroutine", {handle}, 1},
        {3, "$a = spawn, whose start() does", {behaviour}, 1},
        {1, "$a.destroy_after($b)", {behaviour, time}},
        {4, "$a.set_parent($b)", {node, node}},
        {4, "receive through $a.call, after", {node}, 1},
        {4, "run_while $a is not set", {event}, 1},
        {3, "signal.emit()"},
        {3, "listen to the signal $a times", {count}},
        {4, "first_of both channels and", {}, 1},
        {4, "tween_with over $a, whose setter does", {time}, 1},
        {4, "a frame, with a physics step that does", {}, 1},
        {10,
         "an observer of $a, which lets $b pass, and then $c times does",
         {Choices{"starts", "resumes", "suspends", "ends", "phases' beginnings", "phases' ends",
                  "frames' beginnings", "frames' ends", "errors"},
          Choices{"0", "1", "2", "3"}, count},
         1},
        {6, "a CoroutineLocal whose destructor does", {}, 1},
        {3,
         "$a, for four emits",
         {Choices{"signal.next()", "first_of(signal, a timer)", "with_timeout(signal)",
                  "with_timeout(an arm that listens)", "first_of(two arms that listen)",
                  "first_of(odd, even)"}}},
        {1, "wait for what is ready until the frame changes"},
        {3, "with the fleeting mutex locked", {}, 1},
        {2, "destroy the fleeting mutex, and make another$a", {Choices{" in its place", ""}}},
        {3, "wait for a promise that is never kept, $a", {Choices{"by join()", "with a timeout"}}},
    };
    return all;
}

const Form& form_of(Op op) { return forms()[static_cast<std::size_t>(op)]; }

class Author {
public:
    // Each program leaves out some statements and favours others, so that rare ones also meet.
    Author(std::uint64_t seed, Language language) : random_(seed) {
        for (const Form& form : forms()) {
            constexpr std::array<unsigned, 4> factors{0, 1, 1, 4};
            weights_.push_back(form.weight * factors[below(4)]);
        }
        weights_.front() += 1;
        if (language == Language::Modelled) weights_.resize(static_cast<std::size_t>(Op::Skip));
        variety_ = 1 + below(6);
        uses_threads_ = below(4) == 0;  // They are slow to start.
    }

    Block script() {
        Block block;
        for (unsigned left = 2 + below(24); left != 0; --left) {
            const unsigned kind = below(10);
            const Op start = below(4) == 0 ? Op::StartLocked : Op::Start;
            block.push_back(statement(kind < 3 ? start : kind < 7 ? Op::Tick : any_op(Op::Guard), 0));
        }
        block.resize(block.size() + below(8), {Op::Tick});
        return block;
    }

private:
    unsigned below(std::size_t limit) { return static_cast<unsigned>(random_() % limit); }

    Op any_op(Op first) {
        unsigned total = 0;
        const auto from = static_cast<std::size_t>(first);
        for (std::size_t op = from; op < weights_.size(); ++op) total += weights_[op];
        if (total == 0) return first;
        std::size_t op = from;
        for (unsigned left = below(total); left >= weights_[op]; ++op) left -= weights_[op];
        return static_cast<Op>(op);
    }

    unsigned argument(const Choices& choices) {
        if (choices.empty()) return 0;
        return below(below(3) == 0 ? choices.size() : std::min<std::size_t>(choices.size(), variety_));
    }

    Block block(Op parent, unsigned depth) {
        if ((parent == Op::Race || parent == Op::WhenAll) && below(2) == 0) {
            return {statement(static_cast<Op>(below(static_cast<std::size_t>(Op::Await) + 1)), depth)};
        }
        Block made;
        for (unsigned left = depth > 4 ? 0 : below(depth == 1 ? 6 : 4); left != 0; --left) {
            const bool cannot_wait = parent == Op::Until || parent == Op::Observe || parent == Op::Local;
            made.push_back(statement(any_op(cannot_wait && below(8) != 0 ? Op::Guard : Op{}), depth));
        }
        return made;
    }

    Statement statement(Op op, unsigned depth) {
        const Form& form = form_of(op);
        Statement made{op, argument(form.arguments[0]), argument(form.arguments[1]),
                       argument(form.arguments[2])};
        if (op == Op::Tick && !uses_threads_) made.b %= FromAnotherThread;
        if (form.blocks > 0) made.body = block(op, depth + 1);
        if (form.blocks > 1) made.other = block(op, depth + 1);
        return made;
    }

    std::mt19937_64 random_;  // Unlike the distributions, it gives the same numbers everywhere.
    std::vector<unsigned> weights_;
    unsigned variety_;  // With few handles and owners in use, statements more often meet on one.
    bool uses_threads_;
};

void number(Block& block, int& line) {
    for (Statement& statement : block) {
        statement.line = ++line;
        number(statement.body, line);
        number(statement.other, line);
    }
}

Program numbered(Block block) {
    int line = 0;
    number(block, line);
    return {std::move(block)};
}

std::vector<Block> simpler(const Block& block) {
    std::vector<Block> all;
    const auto replace = [&](std::size_t index, const Block& with) {
        Block& made = all.emplace_back(block);
        made.insert(made.erase(made.begin() + static_cast<std::ptrdiff_t>(index)), with.begin(), with.end());
    };
    for (std::size_t index = block.size(); index-- != 0;) replace(index, {});
    for (std::size_t index = 0; index != block.size(); ++index) {
        for (Block Statement::*part : {&Statement::body, &Statement::other}) {
            if (!(block[index].*part).empty()) replace(index, block[index].*part);
            for (Block& inner : simpler(block[index].*part))
                all.emplace_back(block)[index].*part = std::move(inner);
        }
        for (unsigned Statement::*argument : {&Statement::a, &Statement::b, &Statement::c}) {
            if (block[index].*argument != 0) all.emplace_back(block)[index].*argument = 0;
        }
    }
    return all;
}

void print(std::ostream& out, const Block& block, std::size_t depth) {
    const std::string indent(2 + 4 * depth, ' ');
    for (const Statement& statement : block) {
        const Form& form = form_of(statement.op);
        const std::array values{statement.a, statement.b, statement.c};
        std::string text = form.text;
        for (std::size_t at = 0; (at = text.find('$')) != std::string::npos;) {
            const auto which = static_cast<std::size_t>(text[at + 1] - 'a');
            text.replace(at, 2, form.arguments[which][values[which]]);
        }
        out << std::setw(4) << statement.line << indent << text << (form.blocks > 0 ? " {\n" : "\n");
        print(out, statement.body, depth + 1);
        if (form.blocks > 1) out << "    " << indent << "} " << form.between << " {\n";
        print(out, statement.other, depth + 1);
        if (form.blocks > 0) out << "    " << indent << "}\n";
    }
}

}  // namespace

Program generate(std::uint64_t seed, Language language) { return numbered(Author(seed, language).script()); }

std::vector<Program> simplifications(const Program& program) {
    std::vector<Program> all;
    for (Block& block : simpler(program.statements)) all.push_back(numbered(std::move(block)));
    return all;
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
    print(out << '\n', program.statements, 0);
    return out;
}

}  // namespace weft::model
