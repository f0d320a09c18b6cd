nadir_test(proto_test nadir_proto)
target_compile_definitions(proto_test PRIVATE
  NADIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
