if not weft_rewind_dep.found()
  subdir_done()
endif

fight = shared_module('fight', 'fight.cpp', dependencies: weft_simulation_dep)
configure_file(input: 'moves.txt', output: 'moves.txt', configuration: {'unused': ''})
font = sdl.found() ? cpp.find_library('SDL2_test') : []
duel = executable(
  'duel',
  files('bad_line.cpp', 'main.cpp', 'window.cpp'),
  cpp_args: sdl.found() ? ['-DDUEL_HAS_SDL'] : [],
  link_depends: fight,
  dependencies: [weft_rewind_dep, font, sdl],
)
if is_sealing
  test('duel', find_program('python3'), args: [files('duel_test.py'), duel, sdl.found() ? ['--window'] : []], suite: 'examples', timeout: 200)
endif
