has_symbolizer = '-lbacktrace' in weft_link_args

diagnostics_sources = files('snapshot_test.cpp')
json = dependency('nlohmann_json', required: false, method: 'pkg-config')
if json.found()
  diagnostics_sources += files('trace_test.cpp')
endif
diagnostics_test = executable(
  'diagnostics-test',
  diagnostics_sources,
  cpp_args: has_symbolizer ? ['-g1', '-DWEFT_TEST_SYMBOLS'] : [],
  dependencies: [test_support_dep, json],
  override_options: together,
)
test('diagnostics', diagnostics_test, suite: 'unit', timeout: 120)

# These crash a child process, and so are for native builds in which no sanitizer takes the signal.
if host_machine.system() != 'linux' or meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

python = find_program('python3', required: false)
if not python.found()
  subdir_done()
endif

subject = executable('diagnostics-subject', 'subject.cpp', dependencies: weft_dep)
# The same, not position-independent.
fixed = executable('diagnostics-subject-fixed', objects: subject.extract_all_objects(recursive: false), link_args: '-no-pie',
                   link_language: 'cpp', dependencies: weft_dep)
groups = ['Overflow']
if has_symbolizer
  groups += 'Names'
endif
if find_program('gdb', required: false).found()
  groups += 'Gdb'
endif
foreach group : groups
  test(
    group.to_lower(),
    python,
    args: [files('subject_test.py'), subject, gdb_script, group],
    depends: fixed,
    suite: 'diagnostics',
    timeout: 200,
  )
endforeach
