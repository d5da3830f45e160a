# Refuses a system that the library cannot run on. It asks the compiler, so it holds when cross-compiling.
include(CheckCSourceCompiles)

set(supported_architecture "(defined __x86_64__ || defined __AARCH64EL__) && defined __LP64__")

function(leaksweep_require name condition lack)
  check_c_source_compiles("
    #if ${supported_architecture}
    #include <limits.h>
    #endif
    #if !(${condition})
    #error
    #endif
    int main(void) { return 0; }" ${name})
  if(NOT ${name})
    unset(${name} CACHE)
    message(FATAL_ERROR "leaksweep needs Linux on x86-64 or aarch64 with glibc 2.28 or later, but ${lack}.")
  endif()
endfunction()

set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
leaksweep_require(LEAKSWEEP_ON_LINUX "defined __linux__" "this is not Linux")
leaksweep_require(LEAKSWEEP_ON_ARCHITECTURE "${supported_architecture}" "the compiler targets another architecture")
leaksweep_require(LEAKSWEEP_ON_GLIBC "defined __GLIBC__" "this C library is not glibc")
leaksweep_require(LEAKSWEEP_ON_GLIBC_2_28 "__GLIBC__ * 1000 + __GLIBC_MINOR__ >= 2028" "this glibc is older")
leaksweep_require(LEAKSWEEP_HAS_BUILTIN_SETJMP "!(defined __aarch64__ && defined __clang__)"
                  "on aarch64 it must be built with gcc, as clang has no __builtin_setjmp there")
unset(CMAKE_TRY_COMPILE_TARGET_TYPE)
