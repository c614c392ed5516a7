#pragma once

// The core of weft. co_await, HTTP, saved scripts, rewinding and the inspector each have a header of their
// own.

#include <weft/async.hpp>
#include <weft/behaviour.hpp>
#include <weft/channel.hpp>
#include <weft/combinators.hpp>
#include <weft/coroutine_local.hpp>
#include <weft/diagnostics.hpp>
#include <weft/generator.hpp>
#include <weft/lowlevel.hpp>
#include <weft/owner.hpp>
#include <weft/scheduler.hpp>
#include <weft/shake.hpp>
#include <weft/signal.hpp>
#include <weft/sync.hpp>
#include <weft/thread_stack.hpp>
#include <weft/tween.hpp>
#include <weft/version.hpp>
#include <weft/when_each.hpp>
#include <weft/yield.hpp>
