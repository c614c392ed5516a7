#include <weft/scheduler.hpp>

void run_engine_frame() { weft::Scheduler::current().tick(1.0 / 60); }
