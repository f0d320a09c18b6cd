nadir_library(nadir_log log.cc)
target_link_libraries(nadir_log PUBLIC absl::status PRIVATE absl::time nlohmann_json::nlohmann_json)
target_compile_options(nadir_log PRIVATE -O1)

# The service apart from its transport, and the embedded server.
nadir_library(nadir_server embedded.cc local_server.cc resources.cc flag.cc model_replies.cc
  access/*.cc jobs/*.cc store/*.cc workers/*.cc)
nadir_generate(nadir_server ${PROJECT_SOURCE_DIR} server/store/records.proto)
nadir_generate(nadir_server ${PROJECT_SOURCE_DIR} server/workers/messages.proto)
target_link_libraries(nadir_server
  PUBLIC nadir_client nadir_core nadir_log
  PRIVATE OpenSSL::Crypto SQLite::SQLite3 TBB::tbb)
target_compile_options(nadir_server PRIVATE -O1)  # The solver's time is in nadir_core.
target_precompile_headers(nadir_server PRIVATE
  <absl/status/statusor.h> <absl/time/clock.h> <condition_variable> <filesystem> <fmt/core.h>
  <nadir/v1/service.pb.h> <thread>)

# Health, metrics and the status page.
nadir_library(nadir_http http/*.cc)
target_link_libraries(nadir_http PUBLIC nadir_server
  PRIVATE nadir_plot PkgConfig::MicroHttpd PkgConfig::Prometheus)
target_compile_options(nadir_http PRIVATE -O1)

# The store that several servers share. The `nadir` command need not load libpq.
nadir_library(nadir_postgres postgres/*.cc)
target_link_libraries(nadir_postgres PUBLIC nadir_server PRIVATE PostgreSQL::PostgreSQL)
target_compile_options(nadir_postgres PRIVATE -O1)

# The service over gRPC.
find_path(GRPC_PROTO_ROOT grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)
nadir_library(nadir_rpc rpc/*.cc)
nadir_generate(nadir_rpc ${GRPC_PROTO_ROOT} grpc/health/v1/health.proto)
target_link_libraries(nadir_rpc PUBLIC nadir_server PRIVATE gRPC::grpc++_reflection OpenSSL::SSL)
target_link_libraries(nadir_rpc PRIVATE nadir_http nadir_postgres)
target_compile_options(nadir_rpc PRIVATE -O1)

add_executable(nadir-server main.cc)
target_link_libraries(nadir-server PRIVATE nadir_rpc)
