# cmake -DLEAKSWEEP=... -DPROJECT_VERSION=... -DOUTPUT=... -P manual.cmake
# Writes the man page. Its options come from --help, so they are never out of date.
execute_process(COMMAND ${LEAKSWEEP} --help OUTPUT_VARIABLE help RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${LEAKSWEEP} --help failed: ${status}")
endif()
string(REGEX MATCH "(\n +-[^\n]*)+" options "${help}")
string(REGEX REPLACE "\n +(-., |)(--[^ ]+)( [A-Z]+|)  +([^\n]*)" ".TP\n\\\\fB\\1\\2\\\\fI\\3\\\\fR\n\\4.\n"
       options "${options}")
string(REPLACE "-" "\\-" options "${options}")
string(STRIP "${options}" MANUAL_OPTIONS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/leaksweep.1.in ${OUTPUT} @ONLY)
