# One test to CTest, so that one database server serves them all.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(postgres_test ${sources} "$<FILTER:$<TARGET_OBJECTS:store_test>,INCLUDE,contract>")
target_link_libraries(postgres_test PRIVATE
  server_fixture nadir_postgres PostgreSQL::PostgreSQL GTest::gtest_main)
target_compile_definitions(postgres_test PRIVATE
  NADIR_PRIVATE_POSTGRES="${PROJECT_SOURCE_DIR}/tools/private-postgres")
target_compile_options(postgres_test PRIVATE -O0)
set_target_properties(postgres_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Postgres COMMAND postgres_test)
