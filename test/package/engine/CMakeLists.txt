# An engine that links weft from source and is exported or, with no WEFT_SOURCE, a game on that engine once it is installed.
cmake_minimum_required(VERSION 3.18)
project(engine CXX)

if(NOT WEFT_SOURCE)
  find_package(engine REQUIRED)
  add_executable(core ../core.cpp)
  target_link_libraries(core PRIVATE engine::engine)
  return()
endif()

set(WEFT_INSTALL ON)
add_subdirectory(${WEFT_SOURCE} weft)
add_library(engine STATIC engine.cpp)
target_link_libraries(engine PUBLIC weft::weft weft::save)
install(TARGETS engine EXPORT engine)
install(EXPORT engine NAMESPACE engine:: FILE engineTargets.cmake DESTINATION share/engine)
install(FILES engineConfig.cmake DESTINATION share/engine)
export(EXPORT engine NAMESPACE engine:: FILE engineTargets.cmake)
