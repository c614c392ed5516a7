# A game compiles this file with its own ImGui. The library below serves weft's tests, benchmarks and examples.
inspector_source = files('inspector.cpp')
weft_inspector_dep = dependency('', required: false)
if meson.is_subproject()
  subdir_done()
endif
install_data(inspector_source, install_dir: get_option('datadir') / 'weft')

imgui = dependency('imgui', version: '>=1.86', method: 'pkg-config', include_type: 'system', required: get_option('inspector'))
if imgui.found()
  weft_inspector_dep = declare_dependency(
    link_with: static_library('weft-inspector', inspector_source, dependencies: [weft_dep, imgui], build_by_default: false),
    dependencies: [weft_dep, imgui],
  )
endif
