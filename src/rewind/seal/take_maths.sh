#!/bin/sh
# Makes one object of musl's <cmath>, which unlike glibc's does not choose its code by the processor.
# take_maths.sh MUSL_ARCHIVE OUTPUT COMPILER...
set -eu
archive=$1 output=$2
shift 2

# The functions of <fenv.h> stay glibc's, whose headers the game has used.
readelf --wide --dyn-syms "$("$@" -print-file-name=libm.so.6)" | sed -n 's/.*FUNC .* \([^ ]*\)@@GLIBC.*/\1/p' |
    grep -v '^fe' >"$output.names"
nm --quiet --defined-only --extern-only --just-symbols "$archive" | grep -Fxf "$output.names" | sed 's/^/--undefined=/' >"$output.options"
ld --relocatable "@$output.options" --defsym=weft_maths=sin "$archive" --output "$output"
echo weft_maths >>"$output.names"
objcopy --strip-debug --keep-global-symbols="$output.names" "$output"
