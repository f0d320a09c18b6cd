# Random problems and the reference computations, whose plain loops need the optimiser.
add_library(solver_samples STATIC reference.cc samples.cc)
target_link_libraries(solver_samples PUBLIC nadir_core nadir_proto GTest::gmock)

nadir_test(solver_test solver_samples)
get_target_property(tests solver_test SOURCES)
list(FILTER tests INCLUDE REGEX "_test\\.cc$")
set_target_properties(solver_test PROPERTIES SOURCES "${tests}")
