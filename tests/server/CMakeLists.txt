nadir_library(fake_solver harness/fake_solver.cc)
target_link_libraries(fake_solver PUBLIC nadir_server)

add_executable(fake-server harness/fake_server.cc)
target_link_libraries(fake-server PRIVATE fake_solver nadir_rpc)
set_target_properties(fake-server PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

nadir_library(server_fixture harness/server_fixture.cc harness/server_process.cc
  harness/kill_trial.cc)
target_link_libraries(server_fixture PUBLIC fake_solver GTest::gtest)
target_compile_definitions(server_fixture PUBLIC NADIR_FAKE_SERVER="$<TARGET_FILE:fake-server>"
  NADIR_REAL_SERVER="$<TARGET_FILE:nadir-server>")
target_compile_options(server_fixture PRIVATE -O0)
add_dependencies(server_fixture fake-server nadir-server)

nadir_test(server_test server_fixture nadir_rpc)
target_compile_definitions(server_test PRIVATE
  NADIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_subdirectory(store)
add_subdirectory(postgres)
