#!/bin/sh
# Compiles each as one file: build_box2d_and_lua.sh SOURCES OUTPUT_FOLDER COMPILER...
set -eu
box2d=$1/box2d lua=$1/lua5.4/src output=$2
shift 2
set -- "$@" -c -w -O1 -fPIC
cat "$box2d"/src/*/*.cpp | "$@" -x c++ - -o "$output/box2d.o" -I"$box2d/include" -I"$box2d/src" -I"$box2d/src/dynamics"
find "$lua" -name 'l*.c' ! -name lua.c ! -name luac.c | sort | xargs cat |
    "$@" -x c - -o "$output/lua.o" -I"$lua" -DLUA_USE_LINUX -DLUA_CORE -DLUA_LIB
