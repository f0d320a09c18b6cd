nadir_python_tests()
