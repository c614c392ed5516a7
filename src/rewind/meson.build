weft_rewind_dep = dependency('', required: false)
rewind = get_option('rewind').require(
  host_machine.system() == 'linux' and cpp.get_define('__GLIBC__', prefix: '#include <features.h>') != '',
  error_message: 'weft-rewind is only for Linux with glibc',
)
readelf = find_program('readelf', native: true, required: rewind)
if not readelf.found()
  if get_option('rewind').auto()
    message('weft-rewind is not built: it needs Linux with glibc, and readelf.')
  endif
  subdir_done()
endif

musl_maths = []
if host_machine.cpu_family() == 'x86_64'
  missing_musl = 'weft-rewind needs the libc.a of musl, at -Dmusl_archive. In Debian it is in musl-dev'
  if not rewind.require(fs.exists(get_option('musl_archive')), error_message: missing_musl).allowed()
    message(missing_musl + ', so it is not built.')
    subdir_done()
  endif
  musl_maths = custom_target(
    input: 'seal/take_maths.sh',
    output: 'musl_maths.o',
    command: ['sh', '@INPUT@', get_option('musl_archive'), '@OUTPUT@', cpp.cmd_array()],
  )
endif

rewind_options = {
  'include_directories': [public_include, private_include],
  # That sanitizer takes one function type in two libraries for two types.
  'cpp_args': weft_user_args + weft_private_args + cpp.get_supported_arguments('-fno-sanitize=function'),
  'dependencies': boost_context.partial_dependency(compile_args: true, includes: true),
  'pic': true,
  'install': not meson.is_subproject(),
}
weft_rewind_lib = static_library('weft-rewind', sources_of['weft-rewind'], override_options: weft_overrides, kwargs: rewind_options)
# With link-time optimisation, the linker could drop a stand-in before it has seen a use of it.
weft_seal_lib = static_library(
  'weft-seal',
  sources_of['weft-seal'] + [musl_maths],
  override_options: weft_overrides + ['b_lto=false', 'unity=off'],
  kwargs: rewind_options,
)

linker_files = {'install': not meson.is_subproject(), 'install_dir': get_option('libdir') / 'weft'}
configure_file(input: 'exports.map', output: 'exports.map', configuration: {'unused': ''}, kwargs: linker_files)
configure_file(
  input: ['seal/link_options.sh', 'seal/allowed.txt'],
  output: 'seal.rsp',
  command: ['sh', '@INPUT0@', '@INPUT1@', cpp.cmd_array()],
  capture: true,
  kwargs: linker_files,
)
exports_args = ['-Wl,--wrap=__cxa_thread_atexit', '-Wl,--version-script=' + meson.current_build_dir() / 'exports.map']
seal_args = ['-static-libstdc++', '-static-libgcc', '-Wl,@' + meson.current_build_dir() / 'seal.rsp']

weft_rewind_dep = declare_dependency(link_with: weft_rewind_lib, dependencies: [weft_dep, dependency('dl')])
weft_unsealed_dep = declare_dependency(link_with: weft_rewind_lib, link_args: exports_args, dependencies: weft_dep)
# A sanitizer keeps records of its own, which would not rewind.
is_sealing = get_option('b_sanitize') == 'none'
weft_simulation_dep = weft_unsealed_dep
if is_sealing
  weft_simulation_dep = declare_dependency(link_with: weft_seal_lib, link_args: seal_args, dependencies: weft_unsealed_dep)
endif
