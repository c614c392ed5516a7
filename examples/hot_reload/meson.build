if not weft_save_dep.found() or host_machine.system() != 'linux'
  subdir_done()
endif

# The host holds all of weft, and lends it to the library.
hot_reload_host = executable(
  'hot-reload-host',
  'host.cpp',
  link_whole: [weft_lib, weft_save_lib],
  dependencies: [weft_save_dep, dependency('dl')],
  export_dynamic: true,
)

# With g++, a library that has a unique symbol is never unloaded.
gameplay_args = weft_user_args + cpp.get_supported_arguments('-fno-gnu-unique')
gameplay = shared_module(
  'gameplay',
  'gameplay.cpp',
  cpp_args: gameplay_args,
  include_directories: public_include,
  dependencies: nlohmann_json,
)

rebuild = [cpp.cmd_array(), '-std=c++20', '-shared', '-fPIC', gameplay_args, '-I' + meson.project_source_root() / 'include']
test(
  'hot reload',
  find_program('python3'),
  args: [files('hot_reload_test.py'), hot_reload_host, gameplay, rebuild],
  suite: 'examples',
  timeout: 200,
)
