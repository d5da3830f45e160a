# What other projects see, whether they fetch this one or find it installed.
add_library(leaksweep_header INTERFACE)
foreach(target leaksweep_header leaksweep_preload)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/preload/include> $<INSTALL_INTERFACE:include>)
endforeach()
# The header refers to the library weakly, and a linker would take it for unneeded.
target_link_options(leaksweep_preload INTERFACE LINKER:--no-as-needed)
set_target_properties(leaksweep_header PROPERTIES EXPORT_NAME header)
set_target_properties(leaksweep_preload PROPERTIES EXPORT_NAME library)
add_library(leaksweep::header ALIAS leaksweep_header)
add_library(leaksweep::library ALIAS leaksweep_preload)
add_executable(leaksweep::leaksweep ALIAS leaksweep)
add_dependencies(leaksweep leaksweep_preload)
include(leaksweep-testing.cmake)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# bin and lib are fixed, as the command and the library find each other by them.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(leaksweep-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(leaksweep.pc.in leaksweep.pc @ONLY)

# The man page is written from --help, and a cross build cannot run its own command.
set(LEAKSWEEP_NATIVE_COMMAND "" CACHE FILEPATH "A leaksweep that runs here, for the man page of a cross build")
set(command ${LEAKSWEEP_NATIVE_COMMAND})
if(NOT CMAKE_CROSSCOMPILING)
  set(command $<TARGET_FILE:leaksweep>)
endif()
if(command)
  add_custom_command(OUTPUT leaksweep.1 DEPENDS leaksweep leaksweep.1.in manual.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DLEAKSWEEP=${command} -DPROJECT_VERSION=${PROJECT_VERSION}
            -DOUTPUT=leaksweep.1 -P ${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake)
  add_custom_target(leaksweep_manual ALL DEPENDS leaksweep.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/leaksweep.1 DESTINATION share/man/man1)
endif()

install(TARGETS leaksweep leaksweep_preload leaksweep_header EXPORT leaksweep-targets
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(FILES ${PROJECT_SOURCE_DIR}/preload/include/leaksweep.h DESTINATION include)
install(EXPORT leaksweep-targets NAMESPACE leaksweep:: DESTINATION lib/cmake/leaksweep)
install(FILES leaksweep-config.cmake leaksweep-testing.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/leaksweep-config-version.cmake DESTINATION lib/cmake/leaksweep)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/leaksweep.pc DESTINATION lib/pkgconfig)
install(FILES completion.bash RENAME leaksweep DESTINATION share/bash-completion/completions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/leaksweep)
install(FILES ${PROJECT_SOURCE_DIR}/README.md copyright DESTINATION share/doc/leaksweep OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "leaksweep <leaksweep@localhost>" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "leaksweep finds the memory that a program loses, with the full stack of each
allocation, and can reclaim it while the program runs. It needs no rebuild.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
include(CPack)
