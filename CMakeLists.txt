cmake_minimum_required(VERSION 3.25)
project(Nadir VERSION 0.1.0 LANGUAGES C CXX)

option(NADIR_TESTS "Build the tests" OFF)
set(NADIR_ARCH native CACHE STRING "The -march that the solver core is built for")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/StaticLibraries.cmake)

add_subdirectory(core)
add_subdirectory(plot)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
if(NADIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
