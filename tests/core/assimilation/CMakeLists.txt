# These tests use the cost itself, so they share the core's flags.
nadir_test(assimilation_test solver_samples nadir_numerics)
target_compile_options(assimilation_test PRIVATE "SHELL:-Og")

# The example of docs/assimilation.md, as it is printed there. It sees no Eigen.
set(manual ${PROJECT_SOURCE_DIR}/docs/assimilation.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```cpp\n([^`]*)```" example "${text}")
file(CONFIGURE OUTPUT example.cc CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(pendulum-example ${CMAKE_CURRENT_BINARY_DIR}/example.cc)
target_link_libraries(pendulum-example PRIVATE nadir_core)
set_target_properties(pendulum-example PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Assimilation.TheManualsExampleFindsTheFirstAngle COMMAND pendulum-example)
set_tests_properties(Assimilation.TheManualsExampleFindsTheFirstAngle PROPERTIES
  PASS_REGULAR_EXPRESSION "^stationary, first angle (1\\.00|0\\.99)")
