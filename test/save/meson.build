if not weft_save_dep.found()
  subdir_done()
endif

save_test = executable(
  'save-test',
  files(
    'check_test.cpp',
    'exactness_test.cpp',
    'loading_test.cpp',
    'moment_test.cpp',
    'natural_game.cpp',
    'natural_test.cpp',
    'patch_test.cpp',
    'reports_test.cpp',
    'steps_test.cpp',
    'text_test.cpp',
    'village_test.cpp',
  ),
  dependencies: [test_support_dep, weft_save_dep],
  override_options: together,
)
test('save', save_test, workdir: meson.current_source_dir(), suite: 'unit', timeout: 200)

plain_values_test = executable('plain-values-test', 'plain_values_test.cpp', dependencies: [test_support_dep, weft_save_dep])
test('saves without nlohmann/json', plain_values_test, suite: 'unit')
