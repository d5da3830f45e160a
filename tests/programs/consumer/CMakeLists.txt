# Another project, which gates its tests with leaksweep: fetched from LEAKSWEEP_URL, or else installed.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(LEAKSWEEP_URL)
  include(FetchContent)
  FetchContent_Declare(leaksweep GIT_REPOSITORY ${LEAKSWEEP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(leaksweep)
else()
  find_package(leaksweep 0.1 REQUIRED)
endif()

add_executable(plain consumer.c)
target_link_libraries(plain PRIVATE leaksweep::header)
add_executable(linked consumer.c)
target_link_libraries(linked PRIVATE leaksweep::library)

enable_testing()
add_test(NAME leaks_unseen COMMAND plain leak)
leaksweep_gate_tests(BASELINE ${PROJECT_BINARY_DIR}/leaks.baseline OPTIONS --only ${PROJECT_BINARY_DIR})

leaksweep_add_test(NAME clean COMMAND plain)
leaksweep_add_test(NAME leaky COMMAND plain leak OPTIONS --quiet)
set_tests_properties(leaky PROPERTIES PASS_REGULAR_EXPRESSION "1 new leak, 10 B")
