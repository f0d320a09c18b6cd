nadir_test(graphical_test nadir_core)
