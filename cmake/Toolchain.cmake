# Language, warnings and build tools, and the helper that every library is declared with.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers leave out the fields that keep their defaults.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(NADIR_SANITIZE OR NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-Wno-error)  # Other flags and compilers find other things to warn about.
endif()
if(NADIR_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${NADIR_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${NADIR_SANITIZE})
endif()
add_compile_definitions(NADIR_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
# Several times faster than the default linker. Debian 12's mold never ends on some of our objects.
find_program(GOLD ld.gold)
if(GOLD)
  add_link_options(-fuse-ld=gold)
endif()

if(NADIR_PORTABLE)
  set(NADIR_ARCH x86-64-v3)
endif()

# nadir_library(NAME GLOB...): a library of the matching sources, static but for a portable core.
function(nadir_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  if(NADIR_PORTABLE AND name STREQUAL nadir_core)
    add_library(${name} SHARED ${sources})
  else()
    add_library(${name} STATIC ${sources})
  endif()
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(${name} PUBLIC cxx_std_20)
endfunction()
