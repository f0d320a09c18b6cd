# Charts as SVG text. No Eigen, protobuf or files, so the command and the server both link it.
nadir_library(nadir_plot *.cc)
target_link_libraries(nadir_plot PUBLIC nadir_types PRIVATE PNG::PNG)
