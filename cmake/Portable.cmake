# A second copy of the core, for processors with AVX-512, on which x86-64-v3 alone can take 1.6 times
# as long. The system's loader prefers a library in glibc-hwcaps/LEVEL/ when the processor allows.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  message(FATAL_ERROR "The portable build is for x86-64. On this processor, use the release preset.")
endif()

get_target_property(sources nadir_core SOURCES)
add_library(nadir_core_v4 SHARED ${sources})
target_include_directories(nadir_core_v4 PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(nadir_core nadir_core_v4)

# nadir_types and Abseil are left for the program to supply, so that a process has one copy of them.
set_property(TARGET nadir_core nadir_core_v4 PROPERTY LINK_LIBRARIES
  nadir_numerics fmt::fmt ${NADIR_LAPACK})
add_library(nadir_v4 INTERFACE)
target_compile_options(nadir_v4 INTERFACE -march=x86-64-v4)
target_link_libraries(nadir_core_v4 PRIVATE nadir_v4)  # Last, so that its -march wins.

foreach(target nadir_core nadir_core_v4)
  # Calls within the library stay direct, and are inlined as in a static one.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME nadir_core SOVERSION ${PROJECT_VERSION})
endforeach()
set_target_properties(nadir_core_v4 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/core/glibc-hwcaps/x86-64-v4)
