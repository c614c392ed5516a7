// LuaJIT. The scheduler and the scripts are all in luajit.lua, so a frame crosses into Lua only once.
#include <initializer_list>
#include <lua.hpp>

#include "bench_config.hpp"
#include "work/contender.hpp"

namespace bench {
namespace {

class Lua {
public:
    Lua() {
        if (!state_) throw OutOfReach("no memory for a Lua state");
        luaL_openlibs(state());
        check(luaL_loadfile(state(), WEFT_BENCH_LUA_FILE));
        run({frame_seconds, child_frames, static_cast<double>(cues.size()), sleeper_seconds}, 1);
    }

    /// Calls a function of the module, and returns its result.
    double call(const char* name, std::initializer_list<double> arguments) {
        lua_getfield(state(), 1, name);
        run(arguments, 1);
        const double result = lua_tonumber(state(), -1);
        lua_pop(state(), 1);
        return result;
    }

    /// As call(), for a function that returns the count and sum that it tallied.
    void work(const char* name, std::initializer_list<double> arguments) {
        lua_getfield(state(), 1, name);
        run(arguments, 2);
        tally.count += static_cast<std::uint64_t>(lua_tonumber(state(), -2));
        tally.sum += static_cast<std::uint64_t>(lua_tonumber(state(), -1));
        lua_pop(state(), 2);
    }

private:
    lua_State* state() { return state_.get(); }

    void run(std::initializer_list<double> arguments, int results) {
        for (const double argument : arguments) lua_pushnumber(state(), argument);
        check(lua_pcall(state(), static_cast<int>(arguments.size()), results, 0));
    }

    void check(int status) {
        if (status == LUA_ERRMEM) throw OutOfReach("LuaJIT ran out of memory");
        if (status != 0) throw std::runtime_error(lua_tostring(state(), -1));
    }

    std::unique_ptr<lua_State, decltype(&lua_close)> state_{luaL_newstate(), lua_close};
};

template <class Value>
double number(Value value) {
    return static_cast<double>(value);
}

class LuaGame final : public Game {
public:
    void start(Script script, std::uint32_t count, int depth) override {
        if (script == Script::Race) {
            for (std::uint32_t id = 1; id <= count; ++id) {
                lua_.work("start_racer", {number(id), timeout_seconds(id), number(is_signalled(id))});
            }
        } else if (script == Script::Timer || script == Script::Polled || script == Script::Level) {
            for (std::uint32_t id = 1; id <= count; ++id) {
                const Actor who = actor(id);
                lua_.work("start_actor",
                          {number(script), number(id), number(who.role), who.delay.seconds,
                           who.period.seconds, number(who.delay.frames), number(who.period.frames),
                           who.pause.seconds, number(who.pause.frames)});
            }
        } else {
            lua_.work("start", {number(script), number(count), number(depth)});
        }
    }

    void run_frames(int frames) override {
        frame_number += frames;
        lua_.work("run_frames", {number(frames)});
    }

    void signal() override { lua_.call("signal", {}); }

    void give_cues() override { lua_.call("give_cues", {}); }

    double sum_tweened() override { return lua_.call("sum_tweened", {}); }

    void stop(std::span<const std::uint32_t> ids) override {
        for (const std::uint32_t id : ids) lua_.work("stop", {number(id)});
    }

private:
    Lua lua_;
};

class LuaSequence final : public Sequence {
public:
    void consume(std::uint32_t count) override { lua_.work("consume", {number(count)}); }

private:
    Lua lua_;
};

}  // namespace

Contender luajit_contender() { return {"luajit", make<Game, LuaGame>, make<Sequence, LuaSequence>}; }

}  // namespace bench
