# libFuzzer targets, which tools/fuzz builds and runs. Only the code that meets outside input is
# compiled again, with instrumentation. The rest comes from the release build's archives.
set(root ${PROJECT_SOURCE_DIR})
set(release ${root}/build)
file(GLOB exposed CONFIGURE_DEPENDS
  ${root}/client/io/*.cc ${root}/core/encoding/*.cc ${root}/core/prediction/*.cc
  ${root}/core/types/*.cc ${root}/core/*/family.cc ${root}/proto/*.cc)
add_library(exposed OBJECT ${exposed}
  ${root}/core/api/check_model.cc ${root}/core/api/memory.cc ${root}/core/api/predict.cc
  ${root}/core/tuning/folds.cc ${root}/server/jobs/requests.cc)
target_include_directories(exposed PUBLIC ${root})
target_include_directories(exposed SYSTEM PUBLIC ${release}/generated)
target_link_libraries(exposed PUBLIC nadir_numerics
  ${release}/server/libnadir_server.a ${release}/core/libnadir_core.a
  ${release}/proto/libnadir_proto.a absl::flat_hash_map absl::flat_hash_set absl::statusor
  absl::time fmt::fmt protobuf::libprotobuf utf8proc ZLIB::ZLIB PNG::PNG JPEG::JPEG TIFF::TIFF
  ${NADIR_LAPACK})
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_library(instrumented INTERFACE)  # Linked last, so that its -O1 wins.
target_compile_options(instrumented INTERFACE
  -O1 -g1 -w -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link ${sanitizers})
target_link_options(instrumented INTERFACE -fsanitize=fuzzer ${sanitizers})
target_link_libraries(exposed PUBLIC instrumented)

foreach(name model readers request)
  add_executable(fuzz-${name} ${name}.cc)
  target_link_libraries(fuzz-${name} PRIVATE exposed)
endforeach()
