google_benchmark = dependency('benchmark', required: get_option('benchmarks'))
# Memory is read from /proc.
on_linux = get_option('benchmarks').require(
  host_machine.system() == 'linux',
  error_message: 'the benchmarks run only on Linux',
).allowed()
if not (google_benchmark.found() and on_linux)
  subdir_done()
endif

bench_sources = files(
  'contenders/context.cpp',
  'contenders/stackless.cpp',
  'contenders/weft.cpp',
  'contenders/weft_growth.cpp',
  'contenders/weft_only.cpp',
  'contenders/weft_scenes.cpp',
  'contenders/weft_waits.cpp',
  'harness/main.cpp',
  'harness/memory.cpp',
  'harness/trial.cpp',
  'work/script.cpp',
  'work/shared_work.cpp',
)
bench_boost = dependency('boost', modules: ['context'])
bench_fiber = dependency('boost', modules: ['context', 'fiber'], required: false)
bench_luajit = dependency('luajit', required: false, include_type: 'system')

bench_config = configuration_data()
bench_config.set_quoted('WEFT_BENCH_COMPILER', cpp.get_id() + ' ' + cpp.version())
bench_config.set_quoted('WEFT_BENCH_BUILD_TYPE', get_option('buildtype'))
bench_config.set_quoted('WEFT_BENCH_LUA_FILE', meson.current_source_dir() / 'contenders/luajit.lua')

# The peers switch stacks without telling a sanitizer, which then reports errors that are not there.
bench_sanitized = get_option('b_sanitize') not in ['none', 'undefined']

foreach peer, found : {
  'coroutine2': cpp.has_header('boost/coroutine2/coroutine.hpp', dependencies: bench_boost),
  'fiber': bench_fiber.found(),
  'luajit': bench_luajit.found(),
  'ucontext': cpp.has_function('swapcontext'),
}
  bench_config.set('WEFT_BENCH_' + peer.to_upper(), found)
  if found
    bench_sources += files('contenders' / peer + '.cpp')
  endif
endforeach
foreach part, library : {'save': weft_save_dep, 'inspector': weft_inspector_dep}
  bench_config.set('WEFT_BENCH_' + part.to_upper(), library.found())
  if library.found()
    bench_sources += files('contenders/weft_' + part + '.cpp')
  endif
endforeach
bench_simulations = []
if weft_rewind_dep.found() and is_sealing
  bench_simulations += shared_module('rewound-crowd', 'contenders/rewound_crowd.cpp', dependencies: weft_simulation_dep)
  bench_config.set_quoted('WEFT_BENCH_REWIND', bench_simulations[0].full_path())
  bench_sources += files('contenders/weft_rewind.cpp')
endif
configure_file(output: 'bench_config.hpp', configuration: bench_config)

weft_bench = executable(
  'weft-bench',
  bench_sources,
  cpp_args: '-DBOOST_DISABLE_ASSERTS',
  dependencies: [weft_dep, google_benchmark, bench_boost, bench_fiber, bench_luajit, weft_save_dep, weft_inspector_dep,
                 weft_rewind_dep],
  link_depends: bench_simulations,
  override_options: ['unity=off'],  # The contenders mirror each other, name for name.
)

bench_python = find_program('python3', required: false)
if bench_python.found()
  test('bench-driver', bench_python, args: ['-B', files('driver_test.py')], suite: 'bench')
  if not bench_sanitized
    test('bench-smoke', bench_python, args: ['-B', files('run.py'), weft_bench, '--smoke'], suite: 'bench', timeout: 120)
  endif
endif
