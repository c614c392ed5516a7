# 7.87 is the first that can abort a transfer without waiting for its name lookup.
libcurl = dependency('libcurl', version: '>=7.87', required: get_option('http'))
weft_http_dep = dependency('', required: false)
if not libcurl.found()
  subdir_done()
endif

weft_http_lib = static_library(
  'weft-http',
  sources_of['weft-http'],
  include_directories: [public_include, private_include],
  cpp_args: weft_user_args,
  dependencies: [libcurl, threads],
  override_options: weft_overrides,
  pic: true,
  install: not meson.is_subproject(),
)

weft_http_dep = declare_dependency(link_with: weft_http_lib, dependencies: weft_dep)
