nadir_test(io_test nadir_io ZLIB::ZLIB)
# Pillow and tifffile wrote these, from the formula in image_test.cc.
set_source_files_properties(image_test.cc PROPERTIES
  COMPILE_DEFINITIONS NADIR_IMAGES="${CMAKE_CURRENT_SOURCE_DIR}/images/")
