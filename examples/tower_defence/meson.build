entt = dependency('entt', method: 'pkg-config', include_type: 'system', required: false)
box2d = dependency('box2d', version: ['>=2.4', '<3'], method: 'pkg-config', include_type: 'system', required: false)
if entt.found() and box2d.found()
  tower_defence = executable('tower-defence', 'tower_defence.cpp', dependencies: [weft_dep, entt, box2d])
  test('tower defence', tower_defence, suite: ['examples', 'unit'], timeout: 120)
endif
