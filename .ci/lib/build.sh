# shellcheck shell=bash
# Configures, builds and tests with Meson.

build_dir=build-dev
jobs=${WEFT_JOBS:-$(getconf _NPROCESSORS_ONLN)}
all_parts=(tests benchmarks examples http save rewind inspector game)

# Sources compile several times faster together. The main build keeps the library's apart, as users get them.
# shellcheck disable=SC2034  # for the other builds
unity=(-Dunity=on -Dunity_size=12)
# EnTT is looked for where conda-forge's goes.
# shellcheck disable=SC2154  # from install.sh
common_options=("-Dpkg_config_path=$cache_dir/entt/lib/pkgconfig")

project_version() { sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build; }

# packages_for PART...: the Debian packages of the core and of each optional part, one a line.
packages_for() {
    local part
    printf '%s\n' g++ meson ninja-build pkgconf "$(boost_package context)"
    for part; do
        case $part in
            tests)
                printf '%s\n' "$(boost_package test)" librapidcheck-dev libcpp-httplib-dev libssl-dev \
                    nlohmann-json3-dev liblua5.4-dev libglm-dev gdb valgrind locales
                ;;
            benchmarks)
                printf '%s\n' libbenchmark-dev libluajit-5.1-dev "$(boost_package fiber)" \
                    "$(boost_package coroutine)"
                ;;
            examples) echo libbox2d-dev ;;
            http) printf '%s\n' libcurl4-openssl-dev zlib1g-dev libbrotli-dev libzstd-dev ;;
            save) echo nlohmann-json3-dev ;;
            rewind) echo musl-dev ;;
            inspector) printf '%s\n' libimgui-dev libstb-dev ;;
            game) echo libsdl2-dev ;;
        esac
    done
}

# need_parts PART...
need_parts() {
    local packages
    mapfile -t packages < <(packages_for "$@")
    need_packages "${packages[@]}"
}

# configure DIRECTORY OPTION...: runs `meson setup` unless it last ran there with the same options.
# Its output is shown only if it fails.
configure() {
    local directory=$1 again=() output
    shift
    if [[ -e $directory/build.ninja ]]; then
        [[ $(cat "$directory/dev-options" 2>/dev/null) != "$*" ]] || return 0
        again=(--reconfigure)
    fi
    say "configuring $directory"
    rm -f "$directory/dev-options"
    if ! output=$(meson setup "${again[@]}" "$directory" "$@" 2>&1); then
        echo "$output" >&2
        return 1
    fi
    echo "$*" >"$directory/dev-options"
}

# prepare PART...: installs what these parts need, and configures $build_dir with them alone.
prepare() {
    local part options=("-Dwerror=${WEFT_WERROR:-false}")
    need_parts "$@"
    if [[ " $* " == *" tests "* ]] && have micromamba && [[ -z ${WEFT_NO_INSTALL:-} ]]; then need_conda entt; fi
    if [[ " $* " == *" tests "* && -z ${WEFT_NO_INSTALL:-} ]]; then need_debian_source box2d && need_debian_source lua5.4; fi
    options+=("${common_options[@]}")
    for part in "${all_parts[@]}"; do
        if [[ " $* " == *" $part "* ]]; then options+=("-D$part=enabled"); else options+=("-D$part=disabled"); fi
    done
    configure "$build_dir" "${options[@]}"
}

# build DIRECTORY [TARGET...]
build() { ninja -j "$jobs" -C "$@" >&2; }

# build_program NAME: builds that executable in $build_dir and prints its path.
build_program() {
    local path
    build "$build_dir" build.ninja || return
    path=$(python3 .ci/targets.py "$build_dir" program "$1") || return
    build "$build_dir" "$path" || return
    echo "$build_dir/$path"
}

# run_tests DIRECTORY [ARGUMENT...]: runs tests that are already built.
run_tests() { meson test --no-rebuild --print-errorlogs --num-processes "$jobs" -C "$@"; }

# test_unit_suite DIRECTORY [ARGUMENT...]: builds no more than the `unit` suite needs, and runs it.
test_unit_suite() {
    local targets
    build "$1" build.ninja || return
    mapfile -t targets < <(python3 .ci/targets.py "$1" suite unit)
    ((${#targets[@]})) && build "$1" "${targets[@]}" && run_tests "$@" --suite unit
}
