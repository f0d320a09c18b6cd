# The Debian packages, nadir and libnadir-dev. Only a portable build may be packaged.
if(NOT NADIR_PORTABLE)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Nadir project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "optimization service for machine learning")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME nadir)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The nadir command and nadir-server, for processors with AVX2.")

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libnadir-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The C++ client and solver libraries, for find_package(Nadir).")
file(STRINGS deploy/packages.txt needed REGEX "^link ")
list(TRANSFORM needed REPLACE "^link " "")
list(JOIN needed ", " needed)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS "nadir (= ${PROJECT_VERSION}), ${needed}")

include(CPack)
