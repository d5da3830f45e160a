# The library itself is never instrumented, so its parsers get a copy that is.
get_target_property(core_sources leaksweep_core SOURCES)
add_library(fuzzed_core STATIC EXCLUDE_FROM_ALL ${core_sources})
target_link_libraries(fuzzed_core PUBLIC leaksweep_core leaksweep_sanitizers leaksweep_warnings)

# fuzz_preload_NAME.c tries the library, and any other fuzz_NAME.c the analyzer. Each gives a short, seeded
# test, and the target long_fuzz_NAME, which runs for ten minutes.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(library leaksweep_analyzer)
  if(name MATCHES "^fuzz_preload_")
    set(library fuzzed_core)
  endif()
  target_link_libraries(${name} PRIVATE ${library} leaksweep_warnings -fsanitize=fuzzer)

  # libFuzzer adds to the first folder that it is given.
  string(REGEX REPLACE "^fuzz_" ${CMAKE_CURRENT_SOURCE_DIR}/seeds/ seeds ${name})
  file(GLOB seeds CONFIGURE_DEPENDS ${seeds})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  set(command ${name} corpus/${name} ${seeds} -timeout=25 -verbosity=0 -print_final_stats=1)
  add_test(NAME ${name} COMMAND ${command} -seed=1 -runs=20000 -max_total_time=20)
  set_tests_properties(${name} PROPERTIES LABELS fuzz)
  add_custom_target(long_${name} COMMAND ${command} -max_total_time=600 USES_TERMINAL)
endforeach()
