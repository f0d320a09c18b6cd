add_subdirectory(encoding)
add_subdirectory(solver)
