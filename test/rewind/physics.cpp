// Box2D and Lua inside a simulation. A Lua function decides where each crate is dropped, and waits on weft's
// stack.

#include "rewind/types.hpp"

#include <weft/stand_ins.hpp>

#include <box2d/box2d.h>
#include <lua.hpp>

namespace weft::test {
namespace {

constexpr const char* script = R"(
    assert(io.open("moves.txt") == nil and os.getenv("HOME") == nil)
    math.randomseed(7)
    local heights = {}
    while true do
        heights[#heights % 50 + 1] = drop(math.sin(wait(5)) * 3 + math.random() + os.clock())
    end)";

class Physics {
public:
    explicit Physics(Scheduler& scheduler) {
        add_box(b2_staticBody, {0, -20}, 20);
        luaL_openlibs(lua_.get());
        *static_cast<Physics**>(lua_getextraspace(lua_.get())) = this;
        lua_register(lua_.get(), "wait", lua_wait);
        lua_register(lua_.get(), "drop", lua_drop);
        scheduler.start_coroutine([lua = lua_.get()] {
            if (luaL_dostring(lua, script) && !is_stopping()) throw std::runtime_error(lua_tostring(lua, -1));
        });
    }

    void apply(const Input& input) {
        number_ = input.number;
        world_.Step(1.0F / 60, 6, 2);
    }
    void view(View& view) const {
        for (const b2Body* crate : crates_)
            view.checksum = scramble(view.checksum + std::bit_cast<std::uint64_t>(crate->GetPosition()));
        view.scripts = static_cast<std::uint64_t>(world_.GetContactCount());
    }

private:
    static Physics& self(lua_State* lua) { return **static_cast<Physics**>(lua_getextraspace(lua)); }
    static int lua_wait(lua_State* lua) {
        if (!try_yield(static_cast<int>(lua_tointeger(lua, 1)))) return luaL_error(lua, "stopped");
        return lua_pushnumber(lua, static_cast<double>(self(lua).number_ % 1000)), 1;
    }
    static int lua_drop(lua_State* lua) {
        return lua_pushnumber(lua, self(lua).drop(static_cast<float>(lua_tonumber(lua, 1)))), 1;
    }

    b2Body* add_box(b2BodyType type, b2Vec2 at, float half_size) {
        b2BodyDef made;
        made.type = type;
        made.position = at;
        b2PolygonShape shape;
        shape.SetAsBox(half_size, half_size);
        b2Body* body = world_.CreateBody(&made);
        body->CreateFixture(&shape, 1);
        return body;
    }
    double drop(float x) {
        if (crates_.size() == 20) world_.DestroyBody(crates_.front()), crates_.erase(crates_.begin());
        crates_.push_back(add_box(b2_dynamicBody, {x, 3}, 0.5F));
        emit(Effect{frame(), std::bit_cast<std::uint32_t>(x)});
        return crates_.front()->GetPosition().y;
    }

    b2World world_{{0, -10}};
    std::vector<b2Body*> crates_;
    std::unique_ptr<lua_State, void (*)(lua_State*)> lua_{luaL_newstate(), lua_close};
    std::uint64_t number_ = 0;
};

}  // namespace

WEFT_SIMULATION(Physics, Input, Effect, View);

}  // namespace weft::test
