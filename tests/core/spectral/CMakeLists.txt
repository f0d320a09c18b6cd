# These tests use the core's own headers, so they share its flags.
nadir_test(spectral_test nadir_core nadir_numerics)
target_compile_options(spectral_test PRIVATE "SHELL:-O0")
