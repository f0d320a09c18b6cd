file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(nadir ${sources})
target_link_libraries(nadir PRIVATE
  nadir_core nadir_io nadir_plot nadir_server nlohmann_json::nlohmann_json)
target_precompile_headers(nadir PRIVATE
  <absl/status/statusor.h> <absl/time/time.h> <fmt/format.h> <filesystem> <functional> <span>
  <stop_token> <variant>)
# Parsing a command line and building small objects take microseconds; optimising them takes minutes.
set_source_files_properties(parser.cc json.cc PROPERTIES
  COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
