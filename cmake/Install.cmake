# What `cmake --install` gives: the components "programs" and "libraries".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS nadir nadir-server COMPONENT programs)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/nadir COMPONENT programs)
if(NADIR_PORTABLE)
  set_target_properties(nadir nadir-server PROPERTIES
    INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  install(TARGETS nadir_core_v4 LIBRARY NAMELINK_SKIP COMPONENT programs
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/glibc-hwcaps/x86-64-v4)
endif()

set(libraries client core proto types)
foreach(name IN LISTS libraries)
  set_target_properties(nadir_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS nadir_${name} EXPORT NadirTargets
    ARCHIVE COMPONENT libraries
    LIBRARY COMPONENT programs NAMELINK_COMPONENT libraries
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nadir)
endforeach()

# The public headers keep their paths, so a program compiles alike against a checkout and a package.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} core/types/*.h)
list(APPEND headers client/library/client.h proto/job.h proto/model_file.h
  core/api/export.h core/api/inspect.h core/api/predict.h core/api/solve.h core/api/verify.h
  core/assimilation/assimilate.h core/assimilation/dynamics.h)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nadir/${folder} COMPONENT libraries)
endforeach()
install(DIRECTORY proto/nadir DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT libraries)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Nadir)
install(EXPORT NadirTargets NAMESPACE Nadir:: DESTINATION ${config_folder} COMPONENT libraries)
write_basic_package_version_file(NadirConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/NadirConfig.cmake ${PROJECT_BINARY_DIR}/NadirConfigVersion.cmake
  DESTINATION ${config_folder} COMPONENT libraries)
