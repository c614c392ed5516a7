static_library('no-misuse', 'misuse.cpp', dependencies: weft_dep, override_options: ['cpp_rtti=false'])

misuses = {
  'a bool': ['weft::yield_(true)', 'this cannot be yielded'],
  'a string': ['weft::yield_("soon")', 'this cannot be yielded'],
  'a function': ['weft::yield_([] { return true; })', 'this cannot be yielded'],
  'a race with a bare number': ['weft::race(1, weft::WaitForEndOfFrame())', 'could mean frames or seconds'],
  'a tween of a bool': ['bool on = false; weft::tween(on, true, 1.0)', 'Specialise weft::Lerp<T>'],
  'a tween of a vector of integers': [
    'struct V { int x; V operator+(V) const { return {}; } V operator*(int) const { return {}; } } v{}; weft::tween(v, {9}, 1.0)',
    'Specialise weft::Lerp<T>',
  ],
  'a tween_with of strings': ['weft::tween_with([](auto) {}, std::string(), "a", 1.0)', 'Specialise weft::Lerp<T>'],
  'a generic lambda registered by name': ['weft::Owner().register_coroutine("f", [](auto) {})', 'one signature'],
  'a start without std::ref': ['int n = 0; weft::start_coroutine([](int&) {}, n)', 'write start_coroutine(function, std::ref(x))'],
  'a start without this': ['struct A { void f() {} }; weft::Owner().start_coroutine(&A::f)', 'needs its object first'],
  'a race with a bare condition': ['weft::race([] {}, [] { return true; })', 'write WaitUntil{function}'],
  'a race over a range of conditions': ['weft::race(std::vector<bool (*)()>())', 'write WaitUntil{function}'],
  'an Owner that moves': ['weft::Owner a; weft::Owner b(std::move(a))', 'use a MovableOwner'],
  'when_all with a bare number': ['weft::when_all(0.5, [] {})', 'could mean frames or seconds'],
}
compile = cpp.cmd_array() + ['-std=c++20', '-fsyntax-only', '-I' + meson.project_source_root() / 'include']
foreach name, misuse : misuses
  test(
    name + ' does not compile',
    find_program('python3'),
    args: [files('expect_error.py'), misuse[1], compile, '-DMISUSE=' + misuse[0], files('misuse.cpp')],
    suite: 'compile',
    timeout: 120,
  )
endforeach

if not weft_save_dep.found()
  subdir_done()
endif
static_library('no-misuse-of-saves', 'misuse_of_saves.cpp', dependencies: weft_save_dep, override_options: ['cpp_rtti=false'])
save_misuses = {
  'a step that gives views': ['-DMISUSE=weft::step("a", [] { return std::vector<std::string_view>(); })', 'a view or a pointer'],
  'a step of a type of its own, without JSON': [
    '-DMISUSE=struct V { int x; }; weft::step("a", [] { return V(); })',
    'include <nlohmann/json.hpp>',
  ],
  'a step of a type that has no conversions': [
    ['-include', 'nlohmann/json.hpp', '-DMISUSE=struct V { int x; }; weft::remember("a", V())'],
    'Give its type a to_json()',
  ],
  'a save without JSON exceptions': ['-DJSON_NOEXCEPTION', 'need nlohmann/json'],
}
foreach name, misuse : save_misuses
  test(
    name + ' does not compile',
    find_program('python3'),
    args: [files('expect_error.py'), misuse[1], compile, misuse[0], files('misuse_of_saves.cpp')],
    suite: 'compile',
    timeout: 120,
  )
endforeach
