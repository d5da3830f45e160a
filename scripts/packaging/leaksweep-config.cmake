include(${CMAKE_CURRENT_LIST_DIR}/leaksweep-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/leaksweep-testing.cmake)
