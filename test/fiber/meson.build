fiber_test = executable(
  'fiber-test',
  files(
    'departure_test.cpp',
    'stack_pool_test.cpp',
    'switch_test.cpp',
  ),
  include_directories: private_include,
  dependencies: test_support_dep,
)
test('fiber', fiber_test, suite: 'unit', timeout: 120)

if host_machine.system() == 'windows'
  windows_test = executable('windows-test', 'windows_test.cpp', dependencies: test_support_dep)
  test('windows stacks', windows_test, suite: 'unit', timeout: 120)
endif

python = find_program('python3', required: false)
is_plain_x86 = host_machine.cpu_family() == 'x86_64' and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
if not (host_machine.system() == 'linux' and is_plain_x86 and python.found())
  subdir_done()
endif

single_step_test = executable('single-step-test', 'single_step_test.cpp', dependencies: test_support_dep)
test('single steps', single_step_test, suite: 'unit', timeout: 120)

if get_option('quick_stop')
  test(
    'quick stops',
    python,
    args: [files('quick_stop_test.py'), meson.project_source_root() / 'include', weft_lib, weft_link_args],
    suite: 'compilers',
    timeout: 400,
  )
endif
