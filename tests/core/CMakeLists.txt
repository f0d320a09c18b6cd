add_subdirectory(encoding)
add_subdirectory(solver)
add_subdirectory(toolbox)
