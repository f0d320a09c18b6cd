# The benchmarks' own programs, which bench/run builds.
add_custom_target(bench-programs)

add_executable(bare-steps EXCLUDE_FROM_ALL bare_steps.cc)
target_link_libraries(bare-steps PRIVATE nadir_core nadir_io nadir_numerics nadir_proto)
add_dependencies(bench-programs bare-steps)

file(GLOB load_sources CONFIGURE_DEPENDS load/*.cc)
add_executable(service-load EXCLUDE_FROM_ALL ${load_sources})
target_link_libraries(service-load PRIVATE nadir_io nadir_server)
add_dependencies(bench-programs service-load)

add_executable(gradient-cost EXCLUDE_FROM_ALL gradient_cost.cc)
target_link_libraries(gradient-cost PRIVATE nadir_core nadir_numerics)
add_dependencies(bench-programs gradient-cost)
