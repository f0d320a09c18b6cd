# Reads a picture back with an XML parser, for the command's tests too.
find_package(EXPAT REQUIRED)
nadir_library(picture_reader reader/*.cc)
target_link_libraries(picture_reader PRIVATE EXPAT::EXPAT)

nadir_test(plot_test nadir_plot picture_reader)
