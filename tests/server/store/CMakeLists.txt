nadir_test(store_test server_fixture)
target_compile_definitions(store_test PRIVATE NADIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/../fixtures")
