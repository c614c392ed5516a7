tour_args = []
if weft_http_dep.found()
  tour_page = meson.current_source_dir() / 'tour_page.txt'
  tour_args += '-DTOUR_PAGE="@0@"'.format(tour_page.replace('"', '\\"'))
endif
tour = executable('tour', 'tour.cpp', cpp_args: tour_args, dependencies: [weft_dep, weft_http_dep])
test('tour', tour, suite: 'examples')

if weft_http_dep.found()
  loading_screen = executable('loading-screen', 'loading_screen.cpp', dependencies: weft_http_dep)
  test('loading screen', loading_screen, suite: 'examples')
endif
subdir('arena')
subdir('duel')
subdir('hot_reload')
subdir('quest')
subdir('tower_defence')
