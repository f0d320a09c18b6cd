nadir_test(encoding_test nadir_core)
