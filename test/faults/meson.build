chain_test = executable('chain-test', 'chain_test.cpp', include_directories: private_include, dependencies: test_support_dep)
test('chains', chain_test, suite: 'unit', timeout: 300)

# The rest replace operator new, which ThreadSanitizer's runtime does not allow, and Linux's memory calls.
if host_machine.system() != 'linux' or get_option('b_sanitize').contains('thread')
  subdir_done()
endif

faults_test = executable(
  'faults-test',
  files('allocator.cpp', 'routing_test.cpp', 'scenarios.cpp', 'shortage_test.cpp', 'steady_state_test.cpp'),
  dependencies: test_support_dep,
  override_options: together,
)
test('faults', faults_test, suite: 'unit', timeout: 300)
test(
  'faults with mprotect',
  faults_test,
  args: '--run_test=mappings',
  env: {'WEFT_STACK_GUARD': 'mprotect'},
  suite: 'unit',
  timeout: 300,
)
