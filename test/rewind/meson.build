if not weft_rewind_dep.found()
  subdir_done()
endif

simulation = {'include_directories': test_include, 'cpp_args': test_args, 'dependencies': weft_simulation_dep}
probe = shared_module('probe', 'probe.cpp', kwargs: simulation)
probe_objects = probe.extract_all_objects(recursive: false)
simulations = [
  probe,
  shared_module('plain', 'plain.cpp'),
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

here = {'workdir': meson.current_build_dir(), 'depends': simulations, 'timeout': 200}
rewind_test = executable(
  'rewind-test',
  'rewind_test.cpp',
  cpp_args: rewind_args,
  link_depends: simulations,
  dependencies: [test_support_dep, weft_rewind_dep],
)
test('rewind', rewind_test, suite: 'unit', kwargs: here)

if is_sealing and not meson.is_cross_build() and find_program('gdb', required: false).found()
  debugged = executable('debugged', 'debugged.cpp', include_directories: test_include, dependencies: weft_rewind_dep)
  test('gdb on simulations', find_program('python3'), args: [files('gdb_test.py'), debugged, gdb_script], suite: 'diagnostics', kwargs: here)
endif
