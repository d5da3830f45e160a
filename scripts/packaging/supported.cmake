# Refuses a system that the library cannot run on. It asks the compiler, so it holds when cross-compiling.
include(CheckCSourceCompiles)

function(leaksweep_require name condition lack)
  check_c_source_compiles("
    #if defined __x86_64__ && defined __LP64__
    #include <limits.h>
    #endif
    #if !(${condition})
    #error
    #endif
    int main(void) { return 0; }" ${name})
  if(NOT ${name})
    unset(${name} CACHE)
    message(FATAL_ERROR "leaksweep needs Linux on x86-64 with glibc 2.35 or later, but ${lack}.")
  endif()
endfunction()

set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
leaksweep_require(LEAKSWEEP_ON_LINUX "defined __linux__" "this is not Linux")
leaksweep_require(LEAKSWEEP_ON_X86_64 "defined __x86_64__ && defined __LP64__"
                  "the compiler targets another architecture")
leaksweep_require(LEAKSWEEP_ON_GLIBC "defined __GLIBC__" "this C library is not glibc")
leaksweep_require(LEAKSWEEP_ON_GLIBC_2_35 "__GLIBC__ * 1000 + __GLIBC_MINOR__ >= 2035" "this glibc is older")
unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
