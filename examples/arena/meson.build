sdl = dependency('sdl2', version: '>=2.0.18', include_type: 'system', required: get_option('game'))
has_parts = weft_save_dep.found() and weft_inspector_dep.found()
game = get_option('game').require(has_parts, error_message: 'the arena needs nlohmann/json and Dear ImGui')
if not (sdl.found() and game.allowed())
  subdir_done()
endif

# A library of its own, so that the simulation cannot come to depend on SDL.
arena_sim = static_library(
  'arena-sim',
  files('sim/boss.cpp', 'sim/enemy.cpp', 'sim/game.cpp', 'sim/player.cpp', 'sim/save.cpp', 'sim/story.cpp', 'sim/world.cpp'),
  dependencies: weft_save_dep,
)

arena = executable(
  'arena',
  files('autopilot.cpp', 'main.cpp', 'observer.cpp', 'save_file.cpp'),
  files('screen/canvas.cpp', 'screen/overlay.cpp', 'screen/panel.cpp', 'screen/scene.cpp', 'screen/window.cpp'),
  link_with: arena_sim,
  dependencies: [weft_save_dep, weft_inspector_dep, sdl],
)

test('arena', find_program('python3'), args: [files('arena_test.py'), arena], suite: 'examples', timeout: 120)
