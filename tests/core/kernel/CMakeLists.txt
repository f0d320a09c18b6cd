# These tests pass Eigen's types to the core, so they share its flags.
nadir_test(kernel_test nadir_core nadir_numerics)
target_compile_options(kernel_test PRIVATE "SHELL:-O1")
