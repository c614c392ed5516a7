# shellcheck shell=bash
# The checks that read code without running it. `$build_dir` and `$jobs` come from build.sh.
# shellcheck disable=SC2154

lint_packages=(git clang-format-14 clang-tidy-14 mypy shellcheck)

# on_files PATTERN... -- COMMAND...: runs the command on the matching files that git does not ignore.
on_files() {
    local patterns=() file
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    shift
    git ls-files --cached --others --exclude-standard -- "${patterns[@]}" | while read -r file; do
        [[ ! -e $file ]] || echo "$file"
    done | xargs -d '\n' "$@"
}

run_ruff() {
    if ! have ruff; then
        need_conda ruff
        PATH=$PATH:$cache_dir/ruff/bin
    fi
    on_files '*.py' -- ruff check --config .ci/ruff.toml
}

# One file at a time: these are separate scripts, whose names may repeat.
run_mypy() { on_files '*.py' -- -n 1 mypy --config-file .ci/mypy.ini; }

run_clang_tidy() {
    need_parts "${all_parts[@]}"
    configure build-tidy "${common_options[@]}" "${unity[@]}" -Dassertions=true
    build build-tidy build.ninja
    python3 .ci/checks/tidy.py build-tidy "$jobs"
}

lint() {
    need_packages "${lint_packages[@]}"
    check "clang-format" on_files '*.cpp' '*.hpp' '*.c' -- clang-format-14 --dry-run --Werror
    check "the boundary of the core" python3 .ci/checks/boundary.py
    check "the links in the manual" python3 .ci/checks/links.py
    check "ruff" run_ruff
    check "mypy" run_mypy
    check "shellcheck" on_files dev .ci/run '*.sh' -- shellcheck --external-sources
    check "clang-tidy" run_clang_tidy
}
