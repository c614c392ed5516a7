regression_test = executable('regression-test', 'regression_test.cpp', dependencies: test_support_dep)
test('regressions', regression_test, suite: 'unit')

# RapidCheck is a C++ library, so it must have been built with the standard library that is in use.
rapidcheck = cpp.find_library('rapidcheck', has_headers: 'rapidcheck.h', required: get_option('tests'))
rapidcheck_user = '#include <rapidcheck/Random.h>\n#include <iostream>\nint main() { std::cout << rc::Random(); }'
if not rapidcheck.found() or not cpp.links(rapidcheck_user, dependencies: rapidcheck, name: 'RapidCheck')
  if get_option('tests').enabled()
    error('RapidCheck does not link with this C++ library. Rebuild it, or use -Dtests=auto to leave the model check out.')
  endif
  subdir_done()
endif

# What makes programs and runs them on weft. The tests of rewinding link it into a simulation.
model_runner = static_library(
  'model-runner',
  files('defaults_run.cpp', 'engine_run.cpp', 'hooks_run.cpp', 'library_run.cpp', 'lifetime_run.cpp', 'program.cpp',
        'synchronisation_run.cpp'),
  dependencies: test_support_dep.partial_dependency(compile_args: true, includes: true),
  override_options: together,
  pic: true,
)

model_test = executable(
  'model-test',
  files('model_run.cpp', 'model_test.cpp', 'model_waits.cpp', 'reference.cpp', 'reference_frame.cpp'),
  link_with: model_runner,
  dependencies: [test_support_dep, rapidcheck],
  override_options: together,
)
test('model', model_test, suite: 'unit', timeout: 300)
