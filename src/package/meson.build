# How other projects get weft: as a Meson subproject, or installed, by pkg-config or CMake.

has_http = weft_http_dep.found()
has_save = weft_save_dep.found()
has_rewind = weft_rewind_dep.found()

meson.override_dependency('weft', weft_dep)
if has_http
  meson.override_dependency('weft-http', weft_http_dep)
endif
if has_save
  meson.override_dependency('weft-save', weft_save_dep)
endif
if has_rewind
  meson.override_dependency('weft-rewind', weft_rewind_dep)
  meson.override_dependency('weft-simulation', weft_simulation_dep)
  meson.override_dependency('weft-simulation-unsealed', weft_unsealed_dep)
endif
meson.override_dependency('weft-inspector', declare_dependency(sources: inspector_source, dependencies: weft_dep))

# A subproject is linked into its user, whose installation has no need of weft's files.
if meson.is_subproject()
  subdir_done()
endif

install_subdir(
  meson.project_source_root() / 'include/weft',
  install_dir: get_option('includedir'),
  exclude_files: (has_http ? [] : ['www.hpp']) + (has_save ? [] : ['save.hpp']) + (has_rewind ? [] : ['rewind.hpp', 'simulation.hpp', 'stand_ins.hpp']),
)

# CMakeLists.txt fills in the same templates, so that both install the same package.
library_to_prefix = get_option('prefix')
if not fs.is_absolute(get_option('libdir'))
  steps = []
  foreach folder : get_option('libdir').split('/')
    steps += '..'
  endforeach
  library_to_prefix = '/'.join(steps)
endif
facts = {
  'VERSION': meson.project_version(),
  'LIBDIR_TO_PREFIX': library_to_prefix,
  'PC_INCLUDEDIR': '${libdir}' / library_to_prefix / get_option('includedir'),
  'INCLUDEDIR': get_option('includedir'),
  'DATADIR': get_option('datadir'),
  'ARCHIVE_PREFIX': 'lib',
  'ARCHIVE_SUFFIX': '.a',
  'BOOST_VERSION': boost_context.version(),
  'COMPILE_OPTIONS': ' '.join(weft_user_args),
  'LINK_OPTIONS': ' '.join(weft_link_args),
  'HTTP_DECODERS': ' '.join(http_decoder_args),
}
cmake_dir = get_option('libdir') / 'cmake/weft'
configure_file(input: 'weftConfig.cmake.in', output: '@BASENAME@', configuration: facts, install_dir: cmake_dir)
install_data('weftSimulation.cmake', install_dir: cmake_dir)
foreach name, is_built : {
  'weft': true,
  'weft-http': has_http,
  'weft-save': has_save,
  'weft-rewind': has_rewind,
  'weft-simulation': has_rewind,
  'weft-simulation-unsealed': has_rewind,
}
  if is_built
    configure_file(input: name + '.pc.in', output: '@BASENAME@', configuration: facts, install_dir: get_option('libdir') / 'pkgconfig')
  endif
endforeach
# Meson takes this file's text from CMake. Without one, the package serves only requests that name no version.
cmake = find_program('cmake', native: true, required: false)
if cmake.found() and run_command(cmake, '--version', check: false).returncode() == 0
  import('cmake').write_basic_package_version_file(
    name: 'weft',
    version: meson.project_version(),
    compatibility: 'SameMinorVersion',
    install_dir: cmake_dir,
  )
endif
