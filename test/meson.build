boost_test = dependency('boost', version: '>=1.74', modules: ['unit_test_framework'], required: get_option('tests'))
if not boost_test.found()
  subdir_done()
endif

# Test sources compile three times faster together, since most of each is Boost.Test's headers.
together = ['unity=on', 'unity_size=8']

# g++ takes each source of a unity build for a header. When it optimises, g++ 12 warns wrongly of a literal plus a string.
test_args = cpp.get_id() == 'gcc' ? ['-Wno-subobject-linkage', '-Wno-restrict'] : []

test_include = include_directories('.')
test_support_dep = declare_dependency(
  link_with: static_library('test-main', 'support/main.cpp', dependencies: boost_test),
  include_directories: test_include,
  compile_args: test_args,
  dependencies: [weft_dep, boost_test],
)

subdir('fiber')
subdir('scheduling')
subdir('vocabulary')
subdir('compile_failure')
subdir('http')
subdir('save')
subdir('inspector')
subdir('hosts')
subdir('diagnostics')
subdir('model')
subdir('rewind')
subdir('faults')
subdir('sanitizers')
