#include "scheduling/run/switching.hpp"

namespace weft::detail {
namespace {

// It is on the visitor's stack, and the coroutine finds it as its resumer.
struct Visit : Context {
    void (*function)(void*) noexcept;
    void* argument;
};

}  // namespace

WEFT_NOINLINE void resume_nested(Task& task) noexcept {
    Context here;
    switch_into(task, here, this_thread());
}

WEFT_NOINLINE void visit(Task& task, void (*function)(void*) noexcept, void* argument) noexcept {
    Visit errand;
    errand.function = function;
    errand.argument = argument;
    task.state.begin_visit();
    switch_into(task, errand, this_thread());
}

void receive_visit(Task& self) noexcept {
    auto& errand = static_cast<Visit&>(*self.resumer);
    errand.function(errand.argument);
    self.state.end_visit();
    self.state.unnest();
    careful_switch(self.fiber.context, errand);
}

}  // namespace weft::detail
