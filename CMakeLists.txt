cmake_minimum_required(VERSION 3.18)
project(leaksweep VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Leak detector and conservative collector for unmodified Linux programs")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

option(LEAKSWEEP_TESTS "Build the tests" OFF)
option(LEAKSWEEP_WERROR "Treat warnings as errors" OFF)

# The build tree has the layout of a prefix, so the command and the library find each other in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(PkgConfig REQUIRED)

add_library(leaksweep_warnings INTERFACE)
target_compile_definitions(leaksweep_warnings INTERFACE _GNU_SOURCE)
target_compile_options(leaksweep_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
  $<$<BOOL:${LEAKSWEEP_WERROR}>:-Werror>)

add_subdirectory(preload)
add_subdirectory(analyzer)
if(LEAKSWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
