# shellcheck shell=bash
# Builds for the web, with conda-forge's Emscripten and the Node that comes with it.
# shellcheck disable=SC2154

use_emscripten() {
    need_packages cmake ninja-build python3
    need_conda emscripten =4.0.9
    # The Binaryen that it brings is too old for it.
    need_conda binaryen =121
    export PATH=$cache_dir/emscripten/bin:$PATH EM_BINARYEN_ROOT=$cache_dir/binaryen
}

test_web() {
    local directory=build-matrix/web
    need_parts tests save
    need_packages chromium
    use_emscripten
    # Emscripten must not see the system's other headers.
    mkdir -p "$directory/headers"
    ln -sfn /usr/include/{boost,nlohmann,glm} "$directory/headers"
    emcmake cmake --log-level=WARNING -G Ninja -S .ci/web -B "$directory" "-DHEADERS=$PWD/$directory/headers"
    build "$directory"
    ctest --test-dir "$directory" --output-on-failure --parallel "$jobs" --timeout 600
    grep -E '^(a yield|a start|over a million)' "$directory/Testing/Temporary/LastTest.log"
    wc -c "$directory/page/catch.wasm"
}

# serve_page [PORT]
serve_page() {
    use_emscripten
    emcmake cmake --log-level=WARNING -G Ninja -S examples/web -B build-web -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON
    build build-web
    exec python3 -m http.server --bind 127.0.0.1 --directory build-web "${1:-8000}"
}
