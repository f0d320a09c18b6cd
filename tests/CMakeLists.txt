find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# nadir_test(NAME LIBRARY...): one test program from the sources of the calling folder.
function(nadir_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

# A test for each *_test.py of the calling folder, under the Python that sees Debian's packages.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
function(nadir_python_tests)
  file(GLOB files CONFIGURE_DEPENDS *_test.py)
  foreach(file ${files})
    cmake_path(GET file STEM name)
    add_test(NAME ${name} COMMAND ${SYSTEM_PYTHON} -B -m unittest ${name}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "NADIR_BIN=$<TARGET_FILE_DIR:nadir>;PYTHONPATH=${PROJECT_SOURCE_DIR}/client/python")
  endforeach()
endfunction()

add_subdirectory(core)
add_subdirectory(architecture)
add_subdirectory(plot)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(server/http)
add_subdirectory(client/io)
add_subdirectory(client/library)
add_subdirectory(client/cli)
add_subdirectory(client/python)
add_subdirectory(docs)

# Never built: it gives the linter the fuzzers' flags.
add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz/model.cc fuzz/readers.cc fuzz/request.cc)
target_link_libraries(fuzz_sources PRIVATE nadir_server)
