# shellcheck shell=bash
# `./dev matrix`: the `unit` suite in each configuration of docs/platforms.md.
# shellcheck disable=SC2154

source .ci/lib/toolchains.sh
source .ci/lib/web.sh
source .ci/msvc/sysroot.sh

configurations=(gcc-O0 mprotect portable-switch gcc-lto clang-lto clang-libc++ newest-gcc newest-clang newest-libraries
    aarch64 windows msvc-abi macos web)

# test_build NAME BOOST_PREFIX OPTION...
test_build() {
    local directory=build-matrix/$1 boost=$cache_dir/$2 machine=--native-file
    shift 2
    [[ " $* " != *" --cross-file "* ]] || machine=--cross-file
    mkdir -p "$directory"
    if [[ ! -e $directory/boost.ini ]]; then
        printf "[properties]\nboost_includedir = '%s/include'\nboost_librarydir = '%s/lib'\n" "$boost" "$boost" \
            >"$directory/boost.ini"
    fi
    export CXXFLAGS="${CXXFLAGS:-} -isystem $boost/include"
    # In a unity build g++ takes each source for a header, the library's too.
    [[ ${CXX:-} == *clang* ]] || CXXFLAGS+=" -Wno-subobject-linkage"
    if [[ $machine == --native-file ]]; then
        export CXX="ccache $CXX" LDFLAGS="${LDFLAGS:-} -L$boost/lib -Wl,-rpath,$boost/lib"
    fi
    configure "$directory" "$machine" "$directory/boost.ini" -Dhttp=disabled -Dexamples=disabled \
        -Dbenchmarks=disabled -Dinspector=disabled -Drewind=disabled -Dassertions=true "${unity[@]}" "$@"
    test_unit_suite "$directory" --timeout-multiplier 10
}

# The HTTP and inspector tests, on conda-forge's libcurl and Dear ImGui.
test_newest_libraries() {
    local directory=build-matrix/newest-libraries curl=$cache_dir/libcurl imgui=$cache_dir/imgui
    need_parts http
    need_conda libcurl
    need_conda imgui
    # Only these two are taken from there: the rest of each prefix would hide the system's libraries.
    mkdir -p "$directory/found"
    ln -sf "$curl/include/curl" "$curl"/lib/libcurl.so* "$imgui"/include/im*.h "$imgui/lib/libimgui.so" "$directory/found"
    for name in curl:libcurl imgui:imgui; do
        printf 'Name: %s\nDescription: newest\nVersion: 99\nCflags: -I%s\nLibs: -L%s -l%s -Wl,--allow-shlib-undefined\n' \
            "${name#*:}" "$PWD/$directory/found" "$PWD/$directory/found" "${name%:*}" \
            >"$directory/found/${name#*:}.pc"
    done
    CXX="ccache g++" configure "$directory" -Dbuildtype=plain -Dauto_features=disabled -D{tests,http,inspector}=enabled \
        "-Dpkg_config_path=$PWD/$directory/found"
    build "$directory" test/http/{http-test,exiting-program} test/inspector/inspector-test
    run_tests "$directory" http --wrapper "env LD_LIBRARY_PATH=$curl/lib"
    run_tests "$directory" inspector --wrapper "env LD_LIBRARY_PATH=$imgui/lib"
}

# There is no Mac to run it on, so this compiles the core and weft-save, and links a program.
link_for_macos() {
    local directory=build-matrix/macos boost=$cache_dir/boost-source/src/asm sources
    need_parts save
    need_conda zig
    need_boost_source
    mkdir -p "$directory"
    mapfile -t sources < <(sed -n '/^#\|_windows\|_wasm/!s|^.|src/&|p' src/sources.txt && sed -n '/^#/!s|^.|src/save/&|p' src/save/sources.txt)
    ZIG_GLOBAL_CACHE_DIR=$PWD/$directory/cache "$cache_dir/zig/bin/zig" c++ -target aarch64-macos -std=c++20 -O0 \
        -Iinclude -Isrc -isystem "$(json_headers)" -isystem "$cache_dir/boost-1.81/include" "${sources[@]}" \
        "$boost"/{make,jump,ontop}_arm64_aapcs_macho_gas.S test/package/save.cpp -o "$directory/program"
}

use_wine() {
    export WINEPREFIX=$cache_dir/wine WINEDEBUG=-all
    made "$WINEPREFIX" /usr/lib/wine/wine64 wineboot --init
}

# Microsoft's DLLs lie beside the programs, and Wine is told to prefer them to its own.
test_msvc_abi() {
    local directory=build-matrix/msvc-abi
    need_parts save
    need_msvc_sysroot
    use_wine
    export WEFT_MSVC=$cache_dir/msvc WINEDLLOVERRIDES=vcruntime140,vcruntime140_1,msvcp140,ucrtbase=n,b
    cmake --log-level=WARNING -G Ninja -S .ci/msvc -B "$directory" --toolchain "$msvc_kit/toolchain.cmake" \
        -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON "-DJSON_HEADERS=$(json_headers)"
    build "$directory"
    cp "$WEFT_MSVC"/dlls/*.dll "$directory"
    WINEDEBUG=+loaddll /usr/lib/wine/wine64 "$directory/after-windows-h.exe" 2>&1 | grep -i 'vcruntime140.dll.*native'
    ctest --test-dir "$directory" --output-on-failure --parallel "$jobs" --timeout 600
}

test_configuration() {
    local lto=(-Doptimization=3 -Db_lto=true)
    case $1 in
        gcc-O0)
            need_debian_boost 1.74
            CXX=g++ test_build "$1" boost-1.74 -Doptimization=0
            ;;
        gcc-lto)
            need_conda libboost-devel
            CXX=g++ test_build "$1" libboost-devel "${lto[@]}"
            ;;
        clang-lto)
            need_packages clang-14 llvm-14 lld-14
            need_debian_boost 1.81
            CXX=clang++-14 CXX_LD=lld-14 AR=llvm-ar-14 test_build "$1" boost-1.81 "${lto[@]}"
            ;;
        clang-libc++)
            use_libcxx
            # shellcheck disable=SC2086  # several flags
            need_compiled_boost libc++ x86_64_sysv_elf "$CXX" $CXXFLAGS
            test_build "$1" boost-libc++ -Doptimization=0
            ;;
        mprotect) WEFT_STACK_GUARD=mprotect test_configuration gcc-O0 ;;
        portable-switch)
            need_debian_boost 1.74
            CXX=g++ test_build "$1" boost-1.74 -Doptimization=0 -Dportable_switch=true
            ;;
        newest-gcc | newest-clang)
            local package=gxx program=g++
            [[ $1 == newest-gcc ]] || package=clangxx program=clang++
            need_conda "$package"
            need_conda libboost-devel
            export LDFLAGS="-Wl,-rpath,$cache_dir/$package/lib" PKG_CONFIG_LIBDIR=/nonexistent CMAKE=false
            CXX=$cache_dir/$package/bin/$program test_build "$1" libboost-devel -Doptimization=1
            ;;
        newest-libraries) test_newest_libraries ;;
        web) test_web ;;
        macos) link_for_macos ;;
        msvc-abi) test_msvc_abi ;;
        aarch64)
            need_packages g++-aarch64-linux-gnu qemu-user
            need_compiled_boost aarch64 arm64_aapcs_elf aarch64-linux-gnu-g++
            CXXFLAGS=-Wno-psabi test_build "$1" boost-aarch64 --cross-file .ci/cross/aarch64.ini -Doptimization=1
            ;;
        windows)
            need_packages g++-mingw-w64-x86-64-posix wine wine64
            need_compiled_boost windows x86_64_ms_pe x86_64-w64-mingw32-g++-posix
            use_wine
            CXXFLAGS="-isystem $(json_headers)" test_build "$1" boost-windows --cross-file .ci/cross/windows.ini \
                -Doptimization=1
            ;;
    esac
}

# matrix [--list | NAME...]
matrix() {
    local name
    if [[ ${1:-} == --list ]]; then
        printf '%s\n' "${configurations[@]}"
        return
    fi
    (($#)) || set -- "${configurations[@]}"
    for name; do
        [[ " ${configurations[*]} " == *" $name "* ]] ||
            die "no configuration is named $name; there are: ${configurations[*]}"
    done
    need_parts tests
    need_packages ccache
    for name; do
        check "$name" test_configuration "$name"
    done
    summarize
}
