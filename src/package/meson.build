# How other projects get weft: as a Meson subproject, or installed, by pkg-config or CMake.

has_http = weft_http_dep.found()
has_save = weft_save_dep.found()

meson.override_dependency('weft', weft_dep)
if has_http
  meson.override_dependency('weft-http', weft_http_dep)
endif
if has_save
  meson.override_dependency('weft-save', weft_save_dep)
endif
meson.override_dependency('weft-inspector', declare_dependency(sources: inspector_source, dependencies: weft_dep))

# A subproject is linked into its user, whose installation has no need of weft's files.
if meson.is_subproject()
  subdir_done()
endif

install_subdir(
  meson.project_source_root() / 'include/weft',
  install_dir: get_option('includedir'),
  exclude_files: (has_http ? [] : ['www.hpp']) + (has_save ? [] : ['save.hpp']),
)

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  weft_lib,
  description: 'Unity-style coroutines for C++20, on fibers',
  libraries: ['-lboost_context', weft_link_args, threads],
  extra_cflags: weft_user_args,
)
if has_http
  pkgconfig.generate(weft_http_lib, description: 'HTTP requests that weft coroutines wait for', requires: weft_lib)
endif
if has_save
  pkgconfig.generate(weft_save_lib, description: 'weft scripts that are saved in mid-run', requires: [weft_lib, nlohmann_json])
endif

cmake_dir = get_option('libdir') / 'cmake/weft'
if fs.is_absolute(cmake_dir)
  cmake_to_prefix = get_option('prefix')
else
  cmake_to_prefix = '${CMAKE_CURRENT_LIST_DIR}'
  foreach folder : cmake_dir.split('/')
    cmake_to_prefix += '/..'
  endforeach
endif

cmake_config = {
  'PREFIX': cmake_to_prefix,
  'INCLUDEDIR': get_option('includedir'),
  'DATADIR': get_option('datadir'),
  'HTTP_DECODERS': ';'.join(http_decoder_names),
  'BOOST_VERSION': boost_context.version(),
  'COMPILE_OPTIONS': ';'.join(weft_user_args),
  'LINK_OPTIONS': ';'.join(weft_link_args),
}
configure_file(input: 'weftConfig.cmake.in', output: '@BASENAME@', configuration: cmake_config, format: 'cmake@', install_dir: cmake_dir)
# Meson takes this file's text from CMake. Without one, the package serves only requests that name no version.
if find_program('cmake', native: true, required: false).found()
  import('cmake').write_basic_package_version_file(
    name: 'weft',
    version: meson.project_version(),
    compatibility: 'SameMinorVersion',
    install_dir: cmake_dir,
  )
endif
