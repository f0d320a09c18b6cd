nadir_python_tests()

# The sources that the guide changes are linked ahead of the libraries, and so replace theirs.
set(guide ${PROJECT_SOURCE_DIR}/docs/extending.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(STRINGS ${guide} paths REGEX "^(---|//) core/")
list(TRANSFORM paths REPLACE "^[^ ]+ " "")
list(TRANSFORM paths PREPEND ${CMAKE_CURRENT_BINARY_DIR}/ OUTPUT_VARIABLE extended)
list(TRANSFORM paths PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB originals ${paths})
add_custom_command(OUTPUT ${extended}
  COMMAND ${SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/apply_guide.py ${PROJECT_SOURCE_DIR} .
  DEPENDS apply_guide.py ${guide} ${originals})
add_library(extended_core OBJECT ${extended})
target_include_directories(extended_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(extended_core PRIVATE nadir_core nadir_numerics)
target_compile_options(extended_core PRIVATE "SHELL:-O1")

nadir_test(extending_test extended_core solver_samples)
