# weft beside other people's code: interpreters, code without exceptions, and the process's own life.
without_exceptions = static_library(
  'without-exceptions',
  'without_exceptions.cpp',
  cpp_args: '-fno-exceptions',
  dependencies: weft_dep,
)
c_callback = static_library('c-callback', 'c_callback.cpp')
hosts_sources = files('await_test.cpp', 'c_callback_test.cpp', 'memory_test.cpp', 'without_exceptions_test.cpp')

lua = dependency('lua5.4', method: 'pkg-config', include_type: 'system', required: false)
if lua.found()
  hosts_sources += files('lua_test.cpp')
endif
# A sanitizer's runtime does not survive a fork beside other threads.
if host_machine.system() == 'linux' and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  hosts_sources += files('memory_limits_test.cpp', 'process_test.cpp')
endif

# clang 14 cannot compile a C++20 coroutine that is inline under this sanitizer.
coroutine_args = cpp.get_supported_arguments('-fno-sanitize=function')

hosts_test = executable(
  'hosts-test',
  hosts_sources,
  cpp_args: coroutine_args,
  link_with: [c_callback, without_exceptions],
  dependencies: [test_support_dep, lua],
  override_options: together,
)
test('hosts', hosts_test, suite: 'unit', timeout: 120)

if host_machine.system() == 'linux'
  asio_test = executable('asio-test', 'asio_test.cpp', cpp_args: coroutine_args, dependencies: test_support_dep)
  test('asio', asio_test, suite: 'unit', timeout: 120)
endif

if host_machine.system() == 'windows' and cpp.has_header('nlohmann/json.hpp')
  after_windows_h = executable('after-windows-h', 'after_windows_h.cpp', dependencies: weft_dep)
  test('after windows.h', after_windows_h, suite: 'unit', timeout: 120)
endif
