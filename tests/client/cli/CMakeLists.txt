nadir_test(command_test picture_reader absl::strings fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(command_test PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(command_test PRIVATE
  NADIR_PROGRAM="$<TARGET_FILE:nadir>" NADIR_SERVER_PROGRAM="$<TARGET_FILE:nadir-server>")
target_precompile_headers(command_test PRIVATE
  <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp> <filesystem>)
add_dependencies(command_test nadir nadir-server)
set_source_files_properties(image_test.cc PROPERTIES
  COMPILE_DEFINITIONS NADIR_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests" SKIP_PRECOMPILE_HEADERS ON)
