# The example of docs/api.md, as it is printed there. It links no server and no solver.
set(manual ${PROJECT_SOURCE_DIR}/docs/api.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```cpp\n([^`]*)```" example "${text}")
file(CONFIGURE OUTPUT example.cc CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(client-example ${CMAKE_CURRENT_BINARY_DIR}/example.cc)
target_link_libraries(client-example PRIVATE nadir_client)
set_target_properties(client-example PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

nadir_test(client_test server_fixture)
target_compile_definitions(client_test PRIVATE
  NADIR_EXAMPLE="$<TARGET_FILE:client-example>" NADIR_SERVER="$<TARGET_FILE:nadir-server>")
add_dependencies(client_test client-example nadir-server)
