# Plain data types and the catalogue. No Eigen, so any compiler flags may include them.
nadir_library(nadir_types types/*.cc)
target_link_libraries(nadir_types PUBLIC absl::status absl::statusor absl::strings fmt::fmt
  PRIVATE absl::flat_hash_map absl::flat_hash_set)

string(COMPARE NOTEQUAL "${NADIR_SANITIZE}" "" sanitizes)
# Everything that includes Eigen must share these flags.
add_library(nadir_numerics INTERFACE)
target_compile_options(nadir_numerics INTERFACE
  $<IF:$<BOOL:${sanitizes}>,-O1,-O3> -march=${NADIR_ARCH}
  -ffp-contract=fast -fno-math-errno -fno-trapping-math -fopenmp-simd)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(nadir_numerics INTERFACE -mprefer-vector-width=512)
endif()
target_link_libraries(nadir_numerics INTERFACE Eigen3::Eigen TBB::tbb)

file(GLOB folders LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
list(REMOVE_ITEM folders CMakeLists.txt types)
list(TRANSFORM folders APPEND /*.cc)
nadir_library(nadir_core ${folders})
target_link_libraries(nadir_core PUBLIC nadir_types
  PRIVATE $<BUILD_INTERFACE:nadir_numerics> TBB::tbb ${NADIR_LAPACK})
# Nothing calls it, so the linker must be asked for it.
target_link_options(nadir_core INTERFACE LINKER:--undefined=NadirCheckProcessor)
