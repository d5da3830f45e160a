pkg_check_modules(UNWIND REQUIRED libunwind-generic)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(machine aarch64)
else()
  set(machine x86_64)
endif()

# Everything but the exported functions is a static library, so that unit tests run without interposition.
set(arch ${CMAKE_CURRENT_SOURCE_DIR}/arch/${machine})
file(GLOB core_sources CONFIGURE_DEPENDS */*.c ${arch}/*.c)
file(GLOB interpose_sources CONFIGURE_DEPENDS interpose/*.c)
list(REMOVE_ITEM core_sources ${interpose_sources})

add_library(leaksweep_core STATIC ${core_sources})
target_include_directories(leaksweep_core PUBLIC . include arch ${arch} PRIVATE ${UNWIND_INCLUDE_DIRS})
target_compile_definitions(leaksweep_core PUBLIC $<$<BOOL:${LEAKSWEEP_CHECKED}>:LEAKSWEEP_CHECKED>)
target_link_libraries(leaksweep_core PRIVATE leaksweep_warnings)
target_link_directories(leaksweep_core PUBLIC ${UNWIND_LIBRARY_DIRS})
# Before glibc 2.34, these two have functions that are wrapped.
target_link_libraries(leaksweep_core PUBLIC -Wl,--no-as-needed pthread dl)
if(LEAKSWEEP_PORTABLE)
  target_compile_definitions(leaksweep_core PUBLIC LEAKSWEEP_PORTABLE)
  target_link_libraries(leaksweep_core PUBLIC -Wl,-Bstatic ${UNWIND_STATIC_LIBRARIES} -Wl,-Bdynamic)
  target_link_options(leaksweep_core PUBLIC -static-libgcc -Wl,--exclude-libs,ALL)
else()
  # libgcc_s and libc come before libunwind, whose _Unwind_* functions would otherwise take over exceptions.
  target_link_libraries(leaksweep_core PUBLIC gcc_s c unwind-${machine})
endif()

add_library(leaksweep_preload SHARED ${interpose_sources})
target_link_libraries(leaksweep_preload PRIVATE leaksweep_core leaksweep_warnings)
# Lazy binding would run the loader, and need stack, in signal handlers and in helper tasks.
target_link_options(leaksweep_preload PRIVATE -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete -Wl,--hash-style=gnu
                    -Wl,--version-script=${arch}/exports.map)
set_target_properties(leaksweep_preload PROPERTIES OUTPUT_NAME leaksweep LINK_DEPENDS ${arch}/exports.map)

foreach(target leaksweep_core leaksweep_preload)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  # Exceptions and cancellation unwind through the wrappers. Fortified headers would rename what they define.
  target_compile_options(${target} PRIVATE -fexceptions -fno-plt -fno-strict-aliasing -U_FORTIFY_SOURCE)
endforeach()
# The compiler must not take our own malloc for the one that it knows.
target_compile_options(leaksweep_preload PRIVATE -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free)
