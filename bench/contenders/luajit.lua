-- The scripts of work/stackful_scripts.hpp and a scheduler for them. Everything hot is a local, and a task is
-- a coroutine.wrap function, which resumes faster than coroutine.resume.
--
-- A script yields what it waits for: nothing (a frame), seconds, a predicate, or a signal and perhaps a timeout.
-- It returns false when it ends.
local frame_seconds, patrol_depth, volley_frames, spark_frames, sleeper_seconds = ...
local wrap, yield, type, floor = coroutine.wrap, coroutine.yield, type, math.floor

local count, sum, frame, now = 0, 0, 0, 0

local function take_tally()
  local taken_count, taken_sum = count, sum
  count, sum = 0, 0
  return taken_count, taken_sum
end

-- Timers: a binary heap in two arrays. An item is a task, or the signal of a race.

local deadlines, items, timers, stale = {}, {}, 0, 0

local function push_timer(deadline, item)
  timers = timers + 1
  local hole = timers
  while hole > 1 do
    local parent = floor(hole / 2)
    if deadlines[parent] <= deadline then break end
    deadlines[hole], items[hole] = deadlines[parent], items[parent]
    hole = parent
  end
  deadlines[hole], items[hole] = deadline, item
end

local function pop_timer()
  local top_deadline, top_item = deadlines[1], items[1]
  local deadline, item = deadlines[timers], items[timers]
  timers = timers - 1
  local hole, child = 1, 2
  while child <= timers do
    if child < timers and deadlines[child + 1] < deadlines[child] then child = child + 1 end
    if deadline <= deadlines[child] then break end
    deadlines[hole], items[hole] = deadlines[child], items[child]
    hole, child = child, 2 * child
  end
  deadlines[hole], items[hole] = deadline, item
  return top_deadline, top_item
end

local function is_live(deadline, item) return type(item) ~= "table" or item.deadline == deadline end

local function drop_stale_timers()
  local before = timers
  timers, stale = 0, 0
  for i = 1, before do
    if is_live(deadlines[i], items[i]) then push_timer(deadlines[i], items[i]) end
  end
end

-- The scheduler.

local ready, spare, ready_count = {}, {}, 0
local predicates, pollers, poll_count = {}, {}, 0

local function make_ready(task)
  ready_count = ready_count + 1
  ready[ready_count] = task
end

local function park(task, wait, timeout)
  if wait == nil then
    make_ready(task)
  elseif type(wait) == "number" then
    push_timer(now + wait, task)
  elseif type(wait) == "function" then
    poll_count = poll_count + 1
    predicates[poll_count], pollers[poll_count] = wait, task
  elseif wait and not timeout then
    wait.task, wait.fired = task, false
  elseif wait then
    wait.task, wait.deadline, wait.fired = task, now + timeout, false
    push_timer(wait.deadline, wait)
  end
end

local function spawn(script, ...)
  local task = wrap(script)
  park(task, task(...))
  return task
end

local function wake_due()
  while timers > 0 and deadlines[1] <= now do
    local deadline, item = pop_timer()
    if is_live(deadline, item) then
      make_ready(type(item) == "table" and item.task or item)
    else
      stale = stale - 1
    end
  end
  local kept = 0
  for i = 1, poll_count do
    if predicates[i]() then
      make_ready(pollers[i])
    else
      kept = kept + 1
      predicates[kept], pollers[kept] = predicates[i], pollers[i]
    end
  end
  poll_count = kept
end

local function tick()
  frame, now = frame + 1, now + frame_seconds
  wake_due()
  local running, running_count = ready, ready_count
  local upcoming = spare
  ready, spare, ready_count = upcoming, running, 0
  for i = 1, running_count do
    local task = running[i]
    local wait, timeout = task()
    if wait == nil then -- make_ready, inlined: the interpreter runs this loop, as no trace crosses a resume
      local slot = ready_count + 1
      upcoming[slot], ready_count = task, slot
    else
      park(task, wait, timeout)
    end
  end
end

-- The scripts.

local function busy(id)
  while true do
    yield()
    count, sum = count + 1, sum + id
  end
end

local function call_down(depth, bottom, argument)
  if depth > 1 then return call_down(depth - 1, bottom, argument) + 1 end
  bottom(argument)
  return 1
end

local function stay(id, depth) call_down(depth, busy, id + depth) end

local function afresh(id, depth)
  while true do
    local calls = call_down(depth, yield)
    count, sum = count + 1, sum + id + calls
  end
end

local function timer(id, _, delay, period)
  yield(delay)
  while true do
    count, sum = count + 1, sum + id
    yield(period)
  end
end

local function keep_watch(id, due, period_frames)
  local function is_due() return frame >= due end
  while true do
    yield(is_due)
    count, sum, due = count + 1, sum + id, due + period_frames
  end
end

local function polled(id, _, _, _, delay_frames, period_frames) keep_watch(id, delay_frames, period_frames) end

local function race(id, signal, timeout)
  while true do
    yield(signal, timeout)
    count, sum = count + 1, sum + (signal.fired and id or 2 * id)
  end
end

local function patrol(id, period)
  while true do
    count, sum = count + 1, sum + id
    call_down(patrol_depth, yield, period)
  end
end

local function sentry(id, _, period_frames)
  count, sum = count + 1, sum + id
  keep_watch(id, frame + period_frames, period_frames)
end

local function gunner(id, period)
  while true do
    for _ = 1, volley_frames do
      yield()
      count, sum = count + 1, sum + id
    end
    yield(period)
  end
end

local function instant(id)
  count, sum = count + 1, sum + id
  return false
end

local function spark(id, last_frame)
  while frame < last_frame do yield() end
  return instant(id)
end

local function spawner(id, period)
  while true do
    spawn(spark, id, frame + spark_frames)
    yield(period)
  end
end

local roles = { [0] = busy, patrol, sentry, gunner, spawner }

local function mixed(id, role, delay, period, _, period_frames)
  yield(delay)
  roles[role](id, period, period_frames)
end

local function brief(id)
  yield()
  return instant(id)
end

-- Lua has no destructors and cannot close a coroutine: a stop is an error from the wait, and pcall the guard.
local function wait_for_stop()
  while true do
    if yield() then error("stopped", 0) end
  end
end

local function guarded(id)
  pcall(wait_for_stop)
  count, sum = count + 1, sum + id
  yield() -- It is still in the ready list, and ends when the scheduler comes to it.
  return false
end

local function sleeper(id)
  while true do
    count, sum = count + 1, sum + id
    yield(sleeper_seconds)
  end
end

local function due(id)
  while true do
    yield(frame_seconds / 2)
    count, sum = count + 1, sum + id
  end
end

local events, tweened = {}, {}

local function woken(id)
  local signal = {}
  events[id] = signal
  while true do
    yield(signal)
    count, sum = count + 1, sum + (signal.fired and id or 0)
  end
end

local function tween(id)
  local from, time = 0, 0
  while time < sleeper_seconds do
    tweened[id] = from + (id - from) * (time / sleeper_seconds)
    yield()
    time = time + frame_seconds
  end
  return false
end

local scripts = {
  [0] = busy, stay, afresh, timer, polled, race, mixed, instant, brief, guarded, sleeper, due, woken, tween
}

-- What luajit.cpp calls.

local module, signals, handles = {}, {}, {}

function module.start(index, how_many, depth)
  local script = scripts[index]
  for id = 1, how_many do
    local task = spawn(script, id, depth)
    if script == guarded then handles[id] = task end
  end
  return take_tally()
end

function module.start_actor(index, ...)
  spawn(scripts[index], ...)
  return take_tally()
end

function module.start_racer(id, timeout, is_signalled)
  local signal = {}
  if is_signalled == 1 then signals[#signals + 1] = signal end
  spawn(race, id, signal, timeout)
  return take_tally()
end

function module.run_frames(frames)
  for _ = 1, frames do tick() end
  return take_tally()
end

function module.sum_tweened()
  local total = 0
  for id = 1, #tweened do total = total + tweened[id] end
  return total
end

function module.signal()
  for i = 1, #events do
    events[i].fired = true
    make_ready(events[i].task)
  end
  for i = 1, #signals do
    local signal = signals[i]
    signal.fired, signal.deadline = true, -1
    make_ready(signal.task)
  end
  stale = stale + #signals
  if stale > timers / 2 then drop_stale_timers() end
end

function module.stop(id)
  handles[id](true)
  return take_tally()
end

local next_number = wrap(function()
  for number = 1, math.huge do yield(number) end
end)

function module.skip(times)
  local advance = next_number
  for _ = 2, times do advance() end
  return advance()
end

function module.consume(how_many)
  local advance, total = next_number, 0
  for _ = 1, how_many do total = total + advance() end
  return how_many, total
end

return module
