if weft_inspector_dep.found()
  inspector_test = executable('inspector-test', 'inspector_test.cpp', dependencies: [test_support_dep, weft_inspector_dep])
  test('inspector', inspector_test, suite: 'unit', timeout: 120)
endif
