nadir_library(nadir_client *.cc)
target_link_libraries(nadir_client PUBLIC nadir_proto)
target_compile_options(nadir_client PRIVATE -O1)  # Its time goes on waiting and copying.
