# shellcheck shell=bash
# A toolchain for the MSVC ABI, under `$cache_dir`. Microsoft's own runtime comes from conda-forge. Its headers and its
# C++ library cannot be had, so Wine's headers and LLVM's libc++ stand in for those.
# shellcheck disable=SC2154

msvc_kit=$PWD/.ci/msvc

fetch_msvc_parts() {
    local headers=usr/lib/llvm-19/include/c++/v1
    unpack libc++-19-dev libwine-dev
    debian_apt_get source --download-only llvm-toolchain-19
    tar --extract --file ./*.orig.tar.xz --strip-components 1 --wildcards '*/libcxx/src'
    rm llvm-toolchain-19_*
    micromamba create --quiet --yes --prefix "$PWD/runtime" --platform win-64 --override-channels \
        --channel conda-forge vc14_runtime ucrt >&2

    rm -f "$headers"/{cxxabi,__cxxabi_config}.h # Boost would take them for the Itanium ABI's.
    printf '#define _LIBCPP_%s\n' NO_VCRUNTIME DISABLE_VISIBILITY_ANNOTATIONS HAS_NO_TIME_ZONE_DATABASE \
        ENABLE_EXPERIMENTAL | cat - "$headers/__config_site" >site
    mv site "$headers/__config_site"
    sed -i 's/^#if defined(_MSC_VER) && !defined(__clang__)$/#if defined(_MSC_VER)/' usr/include/wine/wine/windows/winnt.h
}

# exports_of DLL
exports_of() { llvm-readobj-19 --coff-exports "$1.dll" | sed -n 's/^  Name: \(..*\)/\1/p'; }

# import_library NAME: of the names on its input.
import_library() {
    { printf 'LIBRARY %s.dll\nEXPORTS\n' "$1" && cat; } >"$1.def"
    llvm-dlltool-19 -m i386:x86-64 -d "$1.def" -l "lib/$1.lib"
}

build_msvc_sysroot() {
    local parts=$cache_dir/msvc-parts wine=$cache_dir/msvc-parts/usr/include/wine/wine name
    mkdir bin lib dlls
    {
        echo --target=x86_64-pc-windows-msvc -fms-compatibility-version=19.40 /X /clang:-nobuiltininc /Zl /GS-
        echo -DWINE_UNICODE_NATIVE -D_UCRT -DBOOST_ALL_NO_LIB
        printf -- '-imsvc%s\n' "$parts/usr/lib/llvm-19/include/c++/v1" "$msvc_kit/include" \
            "$(clang-19 -print-resource-dir)/include" "$wine/msvcrt" "$wine/windows" "$cache_dir/boost-1.81/include"
    } >flags
    printf '#!/bin/sh\nexec clang-19 --driver-mode=cl @%s "$@"\n' "$PWD/flags" >bin/clang-cl
    chmod +x bin/clang-cl

    cp "$parts"/runtime/{vcruntime140,vcruntime140_1,msvcp140,ucrtbase}.dll dlls
    exports_of dlls/vcruntime140 | import_library vcruntime140
    exports_of dlls/msvcp140 | grep ExceptionPtr | import_library msvcp140
    # ucrtbase has a second copy of the exception runtime, which Microsoft's programs do not use.
    exports_of dlls/ucrtbase | grep -vxFf vcruntime140.def | import_library ucrtbase
    for name in kernel32 dbghelp; do cp "$parts/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/lib$name.a" "lib/$name.lib"; done

    # llvm-ml accepts Boost's MASM files too, but truncates an address in them.
    for name in jump make ontop; do
        clang-19 --target=x86_64-pc-windows-msvc -w -c -x assembler-with-cpp -o "$name.obj" \
            "$cache_dir/boost-source/src/asm/${name}_x86_64_ms_pe_clang_gas.S"
    done
    llvm-lib-19 -out:lib/boost_context.lib ./*.obj
    rm ./*.obj

    printf "$parts/libcxx/src/%s.cpp\n" algorithm any atomic call_once charconv chrono condition_variable{,_destructor} \
        error_category exception filesystem/{filesystem_error,path} fstream functional future hash ios{,.instantiations} \
        iostream locale memory{,_resource} mutex{,_destructor} new{,_handler,_helpers} optional ostream ryu/{d2fixed,d2s,f2s} \
        stdexcept string support/win32/{locale_win32,support,thread_win32} system_error thread typeinfo variant vector \
        verbose_abort | xargs -d '\n' -P "$jobs" -n 1 bin/clang-cl /c /w /MD /EHs /std:c++20 -DNOMINMAX \
        -D_LIBCPP_BUILDING_LIBRARY "-I$parts/libcxx/src" --
    llvm-lib-19 -out:lib/c++.lib ./*.obj
    rm ./*.obj
    bin/clang-cl /c /w /MD /O1 /std:c++20 /Folib/startup.obj -- "$msvc_kit/startup.cpp"
    clang-19 --target=x86_64-pc-windows-msvc -c -o lib/probe.obj "$msvc_kit/startup.S"
}

# need_msvc_sysroot: into $cache_dir/msvc.
need_msvc_sysroot() {
    need_packages clang-19 lld-19 llvm-19 wine wine64 cmake
    have micromamba || die "Microsoft's runtime comes from conda-forge, and micromamba is missing."
    need_boost_source
    made "$cache_dir/msvc-parts" fetch_msvc_parts
    made "$cache_dir/msvc" build_msvc_sysroot
}
