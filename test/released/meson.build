# The programs of each released manual, byte for byte, built against today's library. Add a folder for each
# release and append its lines to SHA256SUMS. If one of them breaks, fix the library: never edit the program.
fs = import('fs')

test('released programs are unedited', find_program('unedited.py'), suite: 'released')

foreach line : fs.read('SHA256SUMS').strip().split('\n')
  source = line.split()[1]
  library_dep = fs.read(source).contains('<weft/www.hpp>') ? weft_http_dep : weft_dep
  if library_dep.found()
    name = fs.parent(source).underscorify() + '-' + fs.stem(source)
    program = executable(
      name,
      source,
      dependencies: library_dep,
      override_options: ['optimization=0', 'warning_level=1', 'unity=off'],
    )
    test('released ' + name, program, suite: 'released', workdir: meson.current_build_dir())
  endif
endforeach
