cmake_minimum_required(VERSION 3.18)
project(leaksweep VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Leak detector and conservative collector for unmodified Linux programs")

include(scripts/packaging/supported.cmake)

# CMake sets this itself only from 3.21.
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" PROJECT_IS_TOP_LEVEL)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  # Another project's debug build should not slow down every malloc of its tests.
  add_compile_options(-O2)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

option(LEAKSWEEP_TESTS "Build the tests" OFF)
option(LEAKSWEEP_WERROR "Treat warnings as errors" OFF)
option(LEAKSWEEP_CHECKED "Have the library assert its invariants and the order of its locks" OFF)
option(LEAKSWEEP_SANITIZE "Build the analyzer with ASan and UBSan" OFF)
option(LEAKSWEEP_FUZZ "Build the fuzzers too; needs clang, and implies LEAKSWEEP_SANITIZE" OFF)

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

if(LEAKSWEEP_SANITIZE OR LEAKSWEEP_FUZZ)
  add_library(leaksweep_sanitizers INTERFACE)
  target_compile_options(leaksweep_sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all
    -fno-omit-frame-pointer $<$<BOOL:${LEAKSWEEP_FUZZ}>:-fsanitize=fuzzer-no-link>)
  target_link_options(leaksweep_sanitizers INTERFACE -fsanitize=address,undefined)
  target_link_libraries(leaksweep_analyzer PUBLIC leaksweep_sanitizers)
endif()

add_subdirectory(scripts/packaging)
if(LEAKSWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
