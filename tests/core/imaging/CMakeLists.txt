# These tests use the operators themselves, so they share the core's flags.
nadir_test(imaging_test nadir_core nadir_numerics)
target_compile_options(imaging_test PRIVATE "SHELL:-O0")
