# html.c embeds the files of page/ with .incbin.
file(GLOB page_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/html.c PROPERTIES
  OBJECT_DEPENDS "${page_files}"
  COMPILE_OPTIONS "-Wa,-I${CMAKE_CURRENT_LIST_DIR};-fno-lto")
