nadir_test(solver_test nadir_core nadir_proto)
# The reference computations are plain loops, which need the optimiser.
set_source_files_properties(reference.cc samples.cc PROPERTIES COMPILE_OPTIONS -O2)
