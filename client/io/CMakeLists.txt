nadir_library(nadir_io *.cc)
target_link_libraries(nadir_io PUBLIC nadir_types
  PRIVATE absl::cleanup absl::flat_hash_map absl::flat_hash_set TBB::tbb utf8proc ZLIB::ZLIB
  PNG::PNG JPEG::JPEG TIFF::TIFF)
# Its counting loop is written to be vectorised.
set_source_files_properties(text_chunks.cc PROPERTIES COMPILE_OPTIONS -O3)
