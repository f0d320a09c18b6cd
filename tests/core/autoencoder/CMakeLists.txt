# These tests use a form itself, so they share the core's flags.
nadir_test(autoencoder_test nadir_core nadir_numerics)
target_compile_options(autoencoder_test PRIVATE "SHELL:-O0")
