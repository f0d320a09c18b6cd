# These tests use the forms themselves, so they share the core's flags.
nadir_test(toolbox_test solver_samples nadir_numerics)
target_compile_options(toolbox_test PRIVATE "SHELL:-O1")
