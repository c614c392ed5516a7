weft_sources += files(
  'context.cpp',
  'empty_frames.cpp',
  'exception_state.cpp',
  'leak_roots.cpp',
  host_machine.system() == 'windows' ? 'memory_windows.cpp' : 'memory_posix.cpp',
  'sanitizers.cpp',
  'shared_stacks.cpp',
  'stack_pool.cpp',
  'unwinding.cpp',
)
