add_subdirectory(io)
add_subdirectory(library)
add_subdirectory(cli)
