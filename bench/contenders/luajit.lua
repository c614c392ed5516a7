-- The scripts of work/stackful_scripts.hpp and work/level.hpp, and a scheduler for them. Everything hot is a local,
-- and a task is a coroutine.wrap function, which resumes faster than coroutine.resume.
--
-- A script yields what it waits for: nothing (a frame), seconds, a predicate, or a signal and perhaps a timeout.
-- It returns false when it ends.
local frame_seconds, child_frames, cue_frames, sleeper_seconds = ...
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
    if type(item) ~= "table" then
      make_ready(item)
    elseif item.deadline == deadline then
      item.deadline = -1
      make_ready(item.task)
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

local function call_down(depth)
  if depth > 1 then return call_down(depth - 1) + 1 end
  yield()
  return 1
end

local function afresh(id, depth)
  while true do
    local calls = call_down(depth)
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

local function instant(id)
  count, sum = count + 1, sum + id
  return false
end

-- The level. `who` holds an actor's parameters and its cue.

local cues = {}
for slot = 0, cue_frames - 1 do cues[slot] = { count = 0 } end

local function act(who, mark) count, sum = count + 1, sum + who.id + mark end

local function seconds_for(frames) return (frames - 0.5) * frame_seconds end

local function ask_for_cue(who, frames)
  local list = cues[(frame + frames) % cue_frames]
  list.count = list.count + 1
  list[list.count] = who.cue
end

-- LuaJIT does not compile the making of a closure, so each actor keeps one condition and moves its date.
local function in_frames(who, frames)
  who.due = frame + frames
  return who.is_due
end

local function walk(who, steps)
  for _ = 1, steps do
    yield()
    act(who, 1)
  end
end

local function turn(who)
  yield()
  act(who, 2)
  yield()
  act(who, 3)
end

local function animate(who, frames)
  ask_for_cue(who, frames)
  yield(who.cue)
  act(who, who.cue.fired and 4 or 0)
end

local function find_path(who)
  ask_for_cue(who, 2)
  yield(who.cue, 1)
  act(who, who.cue.fired and 5 or 0)
end

local function travel(who, steps)
  find_path(who)
  turn(who)
  walk(who, steps)
  yield(who.pause)
  act(who, 6)
end

local function shoot(who)
  yield()
  act(who, 7)
  yield(seconds_for(3))
  act(who, 8)
end

local function burst(who)
  for _ = 1, 3 do shoot(who) end
  yield(in_frames(who, 2))
  act(who, 9)
end

local function attack(who)
  turn(who)
  burst(who)
  animate(who, 4)
  yield()
  act(who, 10)
end

local function engage(who)
  travel(who, 4)
  attack(who)
  yield(who.cue, seconds_for(3))
  act(who, who.cue.fired and 0 or 11)
end

local function bullet(who)
  while true do
    for _ = 1, 2 * who.pause_frames do
      yield()
      act(who, 12)
    end
    yield(who.pause)
    act(who, 13)
  end
end

local function lamp(who)
  while true do
    yield(who.pause)
    act(who, 14)
    yield()
    act(who, 15)
    yield(seconds_for(2))
    act(who, 16)
  end
end

local function door(who)
  while true do
    ask_for_cue(who, who.period_frames)
    yield(who.cue)
    act(who, who.cue.fired and 17 or 0)
    for _ = 1, 6 do
      yield()
      act(who, 18)
    end
    yield(in_frames(who, who.pause_frames))
    act(who, 19)
    for _ = 1, 6 do
      yield()
      act(who, 20)
    end
  end
end

local function patrol(who)
  while true do
    travel(who, who.pause_frames)
    yield(who.period)
    act(who, 21)
  end
end

local function sentry(who)
  while true do
    yield(in_frames(who, who.period_frames))
    act(who, 22)
    turn(who)
    yield(who.cue, who.pause)
    act(who, who.cue.fired and 0 or 23)
  end
end

local function turret(who)
  while true do
    yield(in_frames(who, who.pause_frames))
    act(who, 24)
    burst(who)
    yield(who.period)
    act(who, 25)
  end
end

local function spark(who, last_frame)
  while frame < last_frame do yield() end
  act(who, 26)
  return false
end

local function spawner(who)
  while true do
    spawn(spark, who, frame + child_frames)
    yield(who.pause)
    act(who, 27)
  end
end

local function talker(who)
  while true do
    for _ = 1, 5 do
      yield(seconds_for(2))
      act(who, 28)
    end
    ask_for_cue(who, who.pause_frames)
    yield(who.cue, 5)
    act(who, who.cue.fired and 29 or 0)
    animate(who, 3)
  end
end

local function pickup(who)
  while true do
    yield(in_frames(who, who.pause_frames))
    act(who, 30)
    for _ = 1, 4 do
      yield()
      act(who, 31)
    end
    ask_for_cue(who, who.period_frames)
    yield(who.cue)
    act(who, who.cue.fired and 32 or 0)
  end
end

local function trap(who)
  while true do
    ask_for_cue(who, who.pause_frames)
    yield(who.cue)
    act(who, who.cue.fired and 33 or 0)
    yield()
    act(who, 34)
    animate(who, 2)
    yield(who.pause)
    act(who, 35)
  end
end

local function pan(who, last_frame, done)
  while frame < last_frame do yield() end
  act(who, 36)
  make_ready(done.task)
  return false
end

local function director(who)
  local camera = {}
  while true do
    local last_frame = frame + child_frames
    local is_next_scene = in_frames(who, child_frames + who.pause_frames)
    spawn(pan, who, last_frame, camera)
    yield()
    act(who, 37)
    yield(camera)
    local has_waited = frame >= last_frame
    yield(is_next_scene)
    act(who, has_waited and 38 or 0)
  end
end

local function boss(who)
  while true do
    engage(who)
    yield(who.pause)
    act(who, 39)
  end
end

local roles = { [0] = bullet, lamp, door, patrol, sentry, turret, spawner, talker, pickup, trap, director, boss }

local function level(id, role, delay, period, _, period_frames, pause, pause_frames)
  local who = {
    id = id, period = period, period_frames = period_frames, pause = pause, pause_frames = pause_frames,
    due = 0, cue = { deadline = -1 }
  }
  function who.is_due() return frame >= who.due end
  yield(delay)
  roles[role](who)
end

-- The rest of the scripts.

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
  [0] = busy, afresh, timer, polled, race, level, instant, brief, guarded, sleeper, due, woken, tween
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

function module.give_cues()
  local list = cues[(frame + 1) % cue_frames]
  for i = 1, list.count do
    local cue = list[i]
    if cue.deadline ~= -1 then stale = stale + 1 end
    cue.fired, cue.deadline = true, -1
    make_ready(cue.task)
  end
  list.count = 0
  if stale > timers / 2 then drop_stale_timers() end
end

function module.stop(id)
  handles[id](true)
  return take_tally()
end

local next_number = wrap(function()
  for number = 1, math.huge do yield(number) end
end)

function module.consume(how_many)
  local advance, total = next_number, 0
  for _ = 1, how_many do total = total + advance() end
  return how_many, total
end

return module
