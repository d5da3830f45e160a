find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each FOLDER/test_NAME.c becomes the executable and the test PART_NAME. The folder's other sources are
# support code that its tests share.
function(leaksweep_unit_tests part library)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/unit/${part})
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/test_*.c)
  file(GLOB support CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.S)
  list(FILTER support EXCLUDE REGEX "/test_[^/]*$")

  add_library(${part}_testing INTERFACE)
  target_link_libraries(${part}_testing INTERFACE ${library} leaksweep_warnings PkgConfig::CMOCKA rt)
  target_compile_definitions(${part}_testing INTERFACE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  if(support)
    add_library(${part}_support STATIC ${support})
    target_link_libraries(${part}_support PRIVATE ${part}_testing)
  endif()

  add_custom_target(${part}_tests)
  foreach(source IN LISTS tests)
    get_filename_component(stem ${source} NAME_WE)
    string(REGEX REPLACE "^test" ${part} name ${stem})
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:${part}_support> ${part}_testing)
    add_dependencies(${part}_tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${part} TIMEOUT 300)
  endforeach()
endfunction()

leaksweep_unit_tests(preload leaksweep_core)
leaksweep_unit_tests(analyzer leaksweep_analyzer)

file(GLOB scripts CONFIGURE_DEPENDS integration/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(stem ${script} NAME_WE)
  string(REGEX REPLACE "^test" integration name ${stem})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${stem}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/integration)
  set_tests_properties(${name} PROPERTIES
    LABELS integration TIMEOUT 3000 ENVIRONMENT LEAKSWEEP_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(LEAKSWEEP_FUZZ)
  add_subdirectory(fuzz)
endif()
