nadir_library(nadir_io *.cc)
target_link_libraries(nadir_io PUBLIC nadir_types PRIVATE absl::flat_hash_map Threads::Threads ZLIB::ZLIB)
