# leaksweep_add_test(NAME name COMMAND program [argument...] [OPTIONS option...] [WORKING_DIRECTORY dir])
#
# Like add_test(), but the test also fails on a new leak. OPTIONS go to `leaksweep run`.
function(leaksweep_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT test_NAME OR "${test_COMMAND}" STREQUAL "" OR test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "leaksweep_add_test takes NAME and COMMAND, and optionally OPTIONS and WORKING_DIRECTORY")
  endif()
  if(NOT test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  list(GET test_COMMAND 0 program)
  if(TARGET ${program})
    list(TRANSFORM test_COMMAND REPLACE "^.+$" "$<TARGET_FILE:${program}>" AT 0)
  endif()
  add_test(NAME ${test_NAME} COMMAND leaksweep::leaksweep run ${test_OPTIONS} -- ${test_COMMAND}
           WORKING_DIRECTORY ${test_WORKING_DIRECTORY})
endfunction()

# leaksweep_gate_tests([BASELINE file] [OPTIONS option...])
#
# Adds the target `leakcheck`, which runs all of the project's tests under one verdict, and with a BASELINE
# the target `leakcheck-update`, which writes that file.
function(leaksweep_gate_tests)
  cmake_parse_arguments(PARSE_ARGV 0 gate "" BASELINE OPTIONS)
  if(gate_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "leaksweep_gate_tests takes only BASELINE and OPTIONS")
  endif()
  set(run leaksweep::leaksweep run ${gate_OPTIONS})
  # Before CMake 3.20, ctest would ignore --test-dir, and pass for having found no tests.
  set(tests -- env --chdir ${PROJECT_BINARY_DIR} ${CMAKE_CTEST_COMMAND} -C "$<CONFIG>" --output-on-failure)
  set(how WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)
  if(gate_BASELINE)
    get_filename_component(baseline ${gate_BASELINE} ABSOLUTE)
    list(APPEND run --baseline ${baseline})
    add_custom_target(leakcheck-update COMMAND ${run} --update-baseline ${tests} ${how})
  endif()
  add_custom_target(leakcheck COMMAND ${run} ${tests} ${how})
endfunction()
