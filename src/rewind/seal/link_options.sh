#!/bin/sh
# Prints the linker's options for a sealed library, one to a line: link_options.sh ALLOWED COMPILER...
set -eu
allowed=$(grep -v -e '^#' -e '^$' "$1")
shift

names=$(for library in libc.so.6 libpthread.so.0 libdl.so.2 librt.so.1; do
    readelf --wide --dyn-syms "$("$@" "-print-file-name=$library")" 2>/dev/null | sed -n 's/.* \([^ ]*\)@@GLIBC.*/\1/p'
done)
if ! echo "$names" | grep -qx malloc; then
    echo "weft-rewind needs glibc and readelf." >&2
    exit 1
fi

# Only what can be reached counts, so a name is refused only if the simulation uses it.
printf '%s\n' --gc-sections --as-needed --no-undefined -znow -zrelro --undefined=weft_seal --undefined=weft_maths
# With that tag, a library that is built on a new system does not load on an older one.
if "$@" -Wl,--help 2>/dev/null | grep -q -e --no-gnu2-tls-tag; then echo --no-gnu2-tls-tag; fi
{
    echo "$names" | grep -vxE "$allowed"
    printf '%s\n' weft_RealTime pthread_atfork __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort
    # weft refers to these weakly. They would find the sanitizer of a host, whose records do not rewind.
    printf '__sanitizer_%s_switch_fiber\n' start finish
    printf '__asan_%s\n' addr_is_in_fake_stack get_current_fake_stack handle_no_return unpoison_memory_region
    printf '__lsan_%s_root_region\n' register unregister
    printf '__tsan_%s\n' acquire release create_fiber destroy_fiber get_current_fiber switch_to_fiber
} | LC_ALL=C sort -u | sed 's/^/--wrap=/'
