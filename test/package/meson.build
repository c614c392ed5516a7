# A user's project, not a part of weft's own build: checks.sh copies it elsewhere and gives it a wrap file.
project('user', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])

executable('core', 'core.cpp', dependencies: dependency('weft'))
executable('http', 'http.cpp', dependencies: dependency('weft-http'))
executable('save', 'save.cpp', dependencies: dependency('weft-save'))
executable('rewind', 'rewind.cpp', dependencies: dependency('weft-rewind'))
shared_module('simulation', 'simulation.cpp', dependencies: dependency('weft-simulation'))
