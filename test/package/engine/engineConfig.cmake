include(CMakeFindDependencyMacro)
find_dependency(weft COMPONENTS save)
include(${CMAKE_CURRENT_LIST_DIR}/engineTargets.cmake)
