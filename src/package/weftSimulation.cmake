# weft_add_simulation(NAME [UNSEALED] SOURCE...) makes libNAME.so, for a weft::Simulation to load.
# It is also left unsealed if CMAKE_CXX_FLAGS asks for a sanitizer, whose records would not rewind.
function(weft_add_simulation name)
  if(NOT TARGET weft::rewind)
    message(FATAL_ERROR "weft_add_simulation() needs weft-rewind, which is built only for Linux with glibc, and needs musl-dev. \
With find_package, ask for the component 'rewind'.")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 given UNSEALED "" "")
  add_library(${name} MODULE ${given_UNPARSED_ARGUMENTS})
  get_target_property(folder weft::seal WEFT_LINKER_FILES)
  target_link_options(${name} PRIVATE LINKER:--wrap=__cxa_thread_atexit "LINKER:--version-script=${folder}/exports.map")
  if(NOT given_UNSEALED AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc "-Wl,@${folder}/seal.rsp")
    target_link_libraries(${name} PRIVATE weft::seal)
  endif()
  target_link_libraries(${name} PRIVATE weft::rewind)
endfunction()
