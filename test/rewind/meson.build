if not weft_rewind_dep.found()
  subdir_done()
endif

simulation = {'include_directories': test_include, 'cpp_args': test_args, 'dependencies': weft_simulation_dep}
probe = shared_module('probe', 'probe.cpp', kwargs: simulation)
probe_objects = probe.extract_all_objects(recursive: false)
simulations = [
  probe,
  shared_module('plain', 'plain.cpp'),
  shared_module('story', 'story.cpp', kwargs: simulation),
  shared_module('story-summed', 'story.cpp', kwargs: simulation + {'cpp_args': test_args + '-DHAS_CHECKSUM'}),
  shared_module('crowd', 'crowd.cpp', kwargs: simulation),
  shared_module('probe-unsealed', objects: probe_objects, link_language: 'cpp', dependencies: weft_unsealed_dep),
  shared_module('probe-needing', objects: probe_objects, link_language: 'cpp', link_args: '-lstdc++', dependencies: weft_simulation_dep),
]
rewind_args = has_symbolizer ? ['-DWEFT_TEST_SYMBOLS'] : []
# An unsealed simulation is restored by playing it again from the start, which would take too long.
if is_sealing and is_variable('model_runner')
  simulations += shared_module('programs', 'programs.cpp', link_with: model_runner, kwargs: simulation)
  rewind_args += '-DWEFT_TEST_PROGRAMS'
endif

# Debian has no position-independent archives of Box2D and Lua, so `./dev test` fetches their sources.
cache = meson.project_source_root() / '.cache'
if is_sealing and fs.exists(cache / 'box2d/.complete') and fs.exists(cache / 'lua5.4/.complete')
  their_objects = custom_target(
    input: 'build_box2d_and_lua.sh',
    output: ['box2d.o', 'lua.o'],
    command: ['sh', '@INPUT@', cache, '@OUTDIR@', cpp.cmd_array()],
  )
  simulations += shared_module(
    'physics',
    ['physics.cpp', their_objects],
    include_directories: test_include,
    cpp_args: test_args + ['-isystem' + cache / 'box2d/include', '-isystem' + cache / 'lua5.4/src'],
    dependencies: weft_simulation_dep,
  )
  rewind_args += '-DWEFT_TEST_PHYSICS'
endif

here = {'workdir': meson.current_build_dir(), 'depends': simulations, 'timeout': 200}
rewind_test = executable(
  'rewind-test',
  ['players_test.cpp', 'rewind_test.cpp'],
  cpp_args: rewind_args,
  link_depends: simulations,
  dependencies: [test_support_dep, weft_rewind_dep],
)
test('rewind', rewind_test, suite: 'unit', kwargs: here)

if is_sealing and not meson.is_cross_build() and find_program('gdb', required: false).found()
  debugged = executable('debugged', 'debugged.cpp', include_directories: test_include, dependencies: weft_rewind_dep)
  test('gdb on simulations', find_program('python3'), args: [files('gdb_test.py'), debugged, gdb_script], suite: 'diagnostics', kwargs: here)
endif
