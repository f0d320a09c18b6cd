nadir_test(nuclear_test nadir_core)
