# libbacktrace comes with GCC. Other compilers find its archive but not its header, which lies beside it.
backtrace_archive = run_command(cpp.cmd_array(), '-print-file-name=libbacktrace.a', check: false).stdout().strip()
backtrace_beside = fs.parent(backtrace_archive) / 'include/backtrace.h'
foreach header : is_msvc_abi ? [] : [backtrace_beside, 'backtrace.h']
  if cpp.has_header(header) and cpp.has_function('backtrace_syminfo', args: '-lbacktrace')
    weft_private_args += '-DWEFT_BACKTRACE_HEADER="@0@"'.format(header)
    weft_link_args += '-lbacktrace'
    break
  endif
endforeach
if host_machine.system() != 'windows' and not cpp.has_function('dladdr')
  weft_link_args += '-ldl'
endif

gdb_script = files('weft-gdb.py')
if not meson.is_subproject()
  install_data(gdb_script, install_dir: get_option('datadir') / 'weft')
endif
