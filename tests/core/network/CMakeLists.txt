# These tests use the layers themselves, so they share the core's flags.
nadir_test(network_test solver_samples nadir_numerics)
target_compile_options(network_test PRIVATE "SHELL:-O1")
target_compile_definitions(network_test PRIVATE
  NADIR_FIXTURES="${PROJECT_SOURCE_DIR}/tests/proto/fixtures")
