pkg_check_modules(ANALYZER_LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.66 jansson libdw libelf liblzma libzstd zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(leaksweep_analyzer STATIC ${sources})
target_include_directories(leaksweep_analyzer PUBLIC . ${PROJECT_SOURCE_DIR}/preload)
target_include_directories(leaksweep_analyzer SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
target_compile_definitions(leaksweep_analyzer PUBLIC _GNU_SOURCE LEAKSWEEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(leaksweep_analyzer
  PUBLIC PkgConfig::ANALYZER_LIBRARIES m ${CMAKE_DL_LIBS}
  PRIVATE ${IBERTY_LIBRARY} leaksweep_warnings)

# A folder may bring build rules of its own.
file(GLOB rules CONFIGURE_DEPENDS */*.cmake)
foreach(rule IN LISTS rules)
  include(${rule})
endforeach()

add_executable(leaksweep cli/main.c)
target_link_libraries(leaksweep PRIVATE leaksweep_analyzer leaksweep_warnings)
