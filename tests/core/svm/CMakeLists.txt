nadir_test(svm_test solver_samples)
