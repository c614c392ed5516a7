nlohmann_json = dependency('nlohmann_json', version: '>=3.11', method: 'pkg-config', required: get_option('save'))
weft_save_dep = dependency('', required: false)
if not nlohmann_json.found()
  subdir_done()
endif

weft_save_lib = static_library(
  'weft-save',
  sources_of['weft-save'],
  include_directories: [public_include, private_include],
  cpp_args: weft_user_args + weft_common_args,
  dependencies: nlohmann_json,
  override_options: weft_overrides,
  pic: true,
  install: not meson.is_subproject(),
)

weft_save_dep = declare_dependency(link_with: weft_save_lib, dependencies: [weft_dep, nlohmann_json])
