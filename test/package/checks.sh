# shellcheck shell=bash
# Builds and runs a user's programs outside the checkout, by each way of getting weft.
# It is sourced by .ci/run, after the helpers in .ci/lib. The wrap and the archive hold the last commit.
# shellcheck disable=SC2154

# enter_project NAME: makes a copy of the user's project the working directory.
enter_project() {
    cp -r test/package "$scratch/$1"
    cd "$scratch/$1" || return
}

expect() { [[ $2 == "$3" ]] || die "$1 is '$2', not '$3'"; }

# run_core PROGRAM COMMANDS: COMMANDS is a file with the compiler's arguments.
run_core() {
    local printed
    printed=$("$1")
    expect "the version in the macros" "$printed" "$version $version"
    grep -qE -e '-fstack-clash-protection.*\bcore[./]' "$2" || die "the user's code lacks -fstack-clash-protection"
    if ldd "$1" | grep libcurl; then die "the core links libcurl"; fi
}

run_http() {
    local printed
    printed=$("$1" http.cpp)
    expect "the loaded file" "$printed" "$(cat http.cpp)"
}

# install_and_move BUILD PREFIX: leaves nothing where the build meant to install.
install_and_move() {
    meson install --quiet --no-rebuild -C "$1" --destdir "$2.staged"
    mv "$2.staged/usr/local" "$2"
    if grep -rlI -e "$PWD" -e /usr/local "$2"; then die "these installed files name a fixed path"; fi
}

# compile_with PREFIX PACKAGE SOURCE ARGUMENT...: by pkg-config. The command is kept in the file `command`.
compile_with() {
    local path cflags libs
    path=$(find "$1" -name pkgconfig)
    expect "$2's version" "$(PKG_CONFIG_PATH=$path pkg-config --modversion "$2")" "$version"
    read -ra cflags < <(PKG_CONFIG_PATH=$path pkg-config --cflags "$2")
    read -ra libs < <(PKG_CONFIG_PATH=$path pkg-config --libs "$2")
    [[ " ${libs[*]} " == *" -pthread "* ]] || die "$2 does not link threads"
    echo "${compiler:-g++}" -std=c++20 "${cflags[@]}" "${@:3}" "${libs[@]}" | tee command
    "${compiler:-g++}" -std=c++20 "${cflags[@]}" "${@:3}" "${libs[@]}"
}

# cmake_with PREFIX ARGUMENT...
cmake_with() {
    cmake --log-level=WARNING -G Ninja -B build "-DCMAKE_PREFIX_PATH=$1" "-DWANTED_VERSION=$version" \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
    build build
    run_core build/core build/compile_commands.json
}

# as_subproject: builds the project in the working directory, given the start of its wrap file.
as_subproject() {
    mkdir -p subprojects
    { cat && printf '[provide]\ndependency_names = weft, weft-http, weft-save, weft-rewind, weft-simulation\n'; } >subprojects/weft.wrap
    configure build --wrap-mode=forcefallback "${unity[@]}"
    build build
    run_core build/core build/compile_commands.json
    run_http build/http
    build/save
    build/rewind build/libsimulation.so
    if grep -E '"file": .*/weft/(test|bench|examples)/' build/compile_commands.json; then
        die "a subproject builds more than the libraries"
    fi
    expect "what a subproject installs" "$(meson introspect --installed build)" '{}'
}

by_pkg_config() {
    enter_project pkg-config
    compile_with "$scratch/full" weft core.cpp -o core
    run_core ./core command
    compile_with "$scratch/full" weft-http http.cpp -o http
    run_http ./http
    compile_with "$scratch/full" weft-save save.cpp -o save
    ./save
}

seal_simulations() {
    local compiler name flags
    enter_project simulation
    compile_with "$scratch/full" weft-rewind rewind.cpp -o host
    compile_with "$scratch/full" weft-rewind rewind.cpp -fsanitize=address -o sanitized-host
    for compiler in g++ clang++-14; do
        compile_with "$scratch/full" weft-simulation simulation.cpp -O1 -shared -fPIC -o sealed.so
        ./host sealed.so
        ./sanitized-host sealed.so
        for flags in -O0 -Ofast; do
            compile_with "$scratch/full" weft-simulation simulation.cpp "$flags" -shared -fPIC -o sealed.so
            ./host sealed.so
        done
        compile_with "$scratch/full" weft-simulation simulation.cpp -DREFUSED -shared -fPIC -o refused.so 2>log || true
        [[ ! -e refused.so ]] || die "a simulation that reaches outside was linked"
        for name in pthread_create fopen rand time getenv clock_gettime getentropy weft_RealTime; do
            grep -q "undefined reference to .[a-z_]*_$name" log || die "$name was not refused"
        done
    done
}

by_cmake() {
    enter_project cmake
    cmake_with "$scratch/full" "-DPARTS=http;save;rewind;inspector"
    run_http build/http
    build/save
    build/rewind build/libsimulation.so
    build/inspector
}

by_fetch_content() {
    local source=("-DGIT_URL=file://$PWD" "-DGIT_COMMIT=$(git rev-parse HEAD)")
    enter_project fetch-content
    cmake_with "" "${source[@]}" "-DPARTS=http;save;rewind" -DCMAKE_UNITY_BUILD=ON --no-warn-unused-cli
    run_http build/http
    build/save
    build/rewind build/libsimulation.so
    if ldd build/core | grep boost; then die "weft has not used the parent's Boost"; fi
    if grep -E '"command".* -[fmD].*plugin_host' build/compile_commands.json; then die "the parent's flags changed"; fi
}

# The engine's installation holds weft's. It must be Meson's, but for the archives and the version file that CMake writes.
through_an_exported_engine() {
    local checkout=$PWD libdir
    libdir=$(cd "$scratch/full" && dirname "$(find . -name libweft.a)")
    enter_project engine
    cmake --log-level=WARNING -G Ninja -S engine -B engine-build "-DWEFT_SOURCE=$checkout" -DCMAKE_UNITY_BUILD=ON \
        -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 "-DCMAKE_INSTALL_LIBDIR:STRING=${libdir#./}"
    build engine-build
    cmake --install engine-build --prefix "$PWD/staged" >/dev/null
    mv staged installed
    diff --recursive --exclude='*.a' --exclude=engine --exclude='*Version.cmake' "$scratch/full" installed
    cmake_with "$PWD/installed" -S engine --no-warn-unused-cli
    compile_with installed weft-http http.cpp -o http
    run_http ./http
}

# Boost.Context's functions changed their linkage in 1.87.
beside_another_boost() {
    enter_project other-boost
    mkdir Boost
    echo 'set(Boost_VERSION 1.87.0)
add_library(Boost::context INTERFACE IMPORTED)' >Boost/BoostConfig.cmake
    echo 'set(PACKAGE_VERSION 1.87.0)
set(PACKAGE_VERSION_COMPATIBLE TRUE)' >Boost/BoostConfigVersion.cmake
    if cmake -B build "-DCMAKE_PREFIX_PATH=$scratch/full" "-DWANTED_VERSION=$version" "-DBoost_DIR=$PWD/Boost" >log 2>&1; then
        die "it was not refused"
    fi
    grep 'was built on Boost' log
}

# As in a cross build by clang: libbacktrace's header is found, and the archive that the linker finds is no use.
libbacktrace_only_if_it_links() {
    local checkout=$PWD
    enter_project libbacktrace
    configure_both() {
        cmake --log-level=WARNING -G Ninja -S "$checkout" -B "$1-cmake" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
        meson setup -Dauto_features=disabled "$1-meson" "$checkout" >/dev/null
    }
    configure_both usable
    ar rc libbacktrace.a
    LDFLAGS=-L$PWD configure_both useless
    expect "the builds with libbacktrace" "$(grep -l WEFT_BACKTRACE_HEADER ./*/compile_commands.json | xargs dirname | xargs)" \
        "./usable-cmake ./usable-meson"
}

in_plugin() {
    local compiler build
    enter_project plugin
    g++ -pthread plugin_host.cpp -o host -ldl
    for compiler in g++ clang++-14; do
        for build in 1 2; do
            compile_with "$scratch/full" weft plugin.cpp "-DVERSION=$build" "-O$((2 * build - 2))" -fPIC -shared \
                -Wl,-z,defs,-z,text -o "$build.so"
        done
        ./host
    done
}

on_the_hosts_weft() {
    local function hidden=(-static-libstdc++ "-Wl,--exclude-libs,ALL")
    enter_project guest
    compile_with "$scratch/full" weft guest_host.cpp -rdynamic -Wl,--whole-archive -lweft -Wl,--no-whole-archive -ldl -o host
    g++ -std=c++20 -fPIC "-I$scratch/full/include" -c guest.cpp
    g++ -shared guest.o -o shared-runtime.so
    g++ -shared guest.o "${hidden[@]}" -o own-runtime.so
    compile_with "$scratch/full" weft -shared guest.o "${hidden[@]}" -Wl,-Bsymbolic -o own-runtime-and-weft.so
    ulimit -c 0
    for function in coroutines generators; do
        ./host ./shared-runtime.so "$function"
        ./host ./own-runtime-and-weft.so "$function"
        if ./host ./own-runtime.so "$function" 2>log; then die "$function on a second runtime were not refused"; fi
        grep 'its own copy of the C++ runtime' log
    done
}

by_git_wrap() {
    local repository=$PWD commit
    commit=$(git rev-parse HEAD)
    enter_project git-wrap
    printf '[wrap-git]\nurl = file://%s\nrevision = %s\n' "$repository" "$commit" | as_subproject
}

by_archive() {
    local archive=weft-$version.tar.xz
    meson dist --allow-dirty --no-tests -C "$1"
    cp "$1/meson-dist/$archive" "$scratch"
    enter_project archive
    # Under the same name as the git wrap's, so that ccache serves both.
    mkdir -p subprojects/weft
    tar --extract --file "../$archive" --strip-components 1 --directory subprojects/weft
    printf '[wrap-file]\ndirectory = weft\n' | as_subproject
}

# With default options, where Meson can find Boost.Context and no other library.
without_optional_libraries() {
    enter_project bare
    tar --extract --file "../weft-$version.tar.xz"
    mkdir lib
    ln -s "$(g++ -print-file-name=libboost_context.so)" lib
    cat >bare.ini <<END
[binaries]
sdl2-config = 'false'
[cmake]
CMAKE_FIND_ROOT_PATH = '/nonexistent'
CMAKE_FIND_ROOT_PATH_MODE_PACKAGE = 'ONLY'
CMAKE_FIND_ROOT_PATH_MODE_INCLUDE = 'ONLY'
[properties]
boost_includedir = '/usr/include'
boost_librarydir = '$PWD/lib'
END
    # In the same place and with the same flags as the main build, so that ccache serves it.
    local directory=weft-$version/build
    PKG_CONFIG_LIBDIR=/nonexistent meson setup --native-file bare.ini -Dwerror=true "$directory" "weft-$version" |
        tee setup.log | grep -i dependency
    if grep -Ei 'dependency.*(curl|sdl2|benchmark|unit_test).*found: YES' setup.log; then
        die "an optional library was not hidden"
    fi
    meson compile -C "$directory" -j "$jobs" weft weft-rewind weft-seal
    install_and_move "$directory" "$scratch/core"
    compile_with "$scratch/core" weft core.cpp -o core
    run_core ./core command
    cmake_with "$scratch/core" -DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON --no-warn-unused-cli
}

# check_packages BUILD: BUILD is a finished build with every optional part.
check_packages() {
    local scratch version
    scratch=$(mktemp -d)
    version=$(project_version)
    check "the installed tree can be moved" install_and_move "$1" "$scratch/full"
    check "a user finds weft by pkg-config" by_pkg_config
    check "a user finds weft by CMake" by_cmake
    check "a simulation is sealed, with either compiler" seal_simulations
    check "CMake refuses a Boost that would not link" beside_another_boost
    check "a user builds weft by FetchContent" by_fetch_content
    check "an engine that links weft from source is exported" through_an_exported_engine
    check "libbacktrace is used only if it links" libbacktrace_only_if_it_links
    check "a plug-in with weft in it runs, unloads and reloads" in_plugin
    check "a plug-in on its host's weft must share its C++ runtime" on_the_hosts_weft
    check "weft is a subproject, from a git URL" by_git_wrap
    check "weft is a subproject, from the archive" by_archive "$1"
    check "the archive's core needs no optional library" without_optional_libraries
    rm -rf "$scratch"
}
