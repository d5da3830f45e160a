pkg_check_modules(ANALYZER_LIBRARIES REQUIRED IMPORTED_TARGET
  glib-2.0>=2.66 jansson libdw libelf liblzma libzstd zlib)
set(libraries PkgConfig::ANALYZER_LIBRARIES)
if(LEAKSWEEP_PORTABLE)
  # All but glibc goes into the command. pkg-config's order is not always one that archives can be linked in.
  set(archives ${ANALYZER_LIBRARIES_STATIC_LIBRARIES})
  list(REMOVE_ITEM archives m dl pthread rt)
  list(TRANSFORM archives REPLACE "^.+$" "-l:lib\\0.a")
  add_library(leaksweep_archives INTERFACE)
  target_include_directories(leaksweep_archives SYSTEM INTERFACE ${ANALYZER_LIBRARIES_INCLUDE_DIRS})
  target_link_directories(leaksweep_archives INTERFACE ${ANALYZER_LIBRARIES_STATIC_LIBRARY_DIRS})
  list(JOIN archives "," archives)
  target_link_libraries(leaksweep_archives INTERFACE -Wl,--start-group,${archives},--end-group -pthread -static-libgcc)
  set(libraries leaksweep_archives)
endif()
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR libiberty/demangle.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(leaksweep_analyzer STATIC ${sources})
target_include_directories(leaksweep_analyzer PUBLIC . ${PROJECT_SOURCE_DIR}/preload)
target_include_directories(leaksweep_analyzer SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
target_compile_definitions(leaksweep_analyzer PUBLIC _GNU_SOURCE LEAKSWEEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(leaksweep_analyzer
  PUBLIC ${libraries} m ${CMAKE_DL_LIBS}
  PRIVATE ${IBERTY_LIBRARY} leaksweep_warnings)

# A folder may bring build rules of its own.
file(GLOB rules CONFIGURE_DEPENDS */*.cmake)
foreach(rule IN LISTS rules)
  include(${rule})
endforeach()

add_executable(leaksweep cli/main.c)
target_link_libraries(leaksweep PRIVATE leaksweep_analyzer leaksweep_warnings)
