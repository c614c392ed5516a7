# The tests stand in for getaddrinfo, and use POSIX pipes and processes.
if not weft_http_dep.found() or host_machine.system() != 'linux'
  subdir_done()
endif

http_server_deps = []
foreach name : ['cpp-httplib', 'openssl']
  http_server_deps += dependency(name, required: get_option('tests'), include_type: 'system')
  if not http_server_deps[-1].found()
    subdir_done()
  endif
endforeach

resolver_dep = declare_dependency(
  link_whole: static_library('test-resolver', 'resolver.cpp'),
  dependencies: dependency('dl'),
)
exiting_program = executable('exiting-program', 'exiting_program.cpp', dependencies: [weft_http_dep, resolver_dep])

http_test = executable(
  'http-test',
  files('lifetime_test.cpp', 'odd_servers_test.cpp', 'safety_test.cpp', 'server.cpp', 'transfer_test.cpp'),
  dependencies: [test_support_dep, weft_http_dep, resolver_dep, http_server_deps, zlib],
  override_options: together,
)
test('http', http_test, args: ['--', exiting_program], suite: 'unit', timeout: 120)
