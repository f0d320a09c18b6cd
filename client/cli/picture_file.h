// Writing a chart to the file that a command line names.
#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>
#include <string_view>

namespace nadir::cli {

// Checks that an SVG picture can be written as `path` without replacing one of `inputs`, or any
// other file that is not a picture. `flag` gave the path.
absl::Status CheckPicturePath(std::string_view flag, const std::string& path,
                              std::span<const std::string> inputs);

// The path was checked beforehand, so an error is the disk's doing.
absl::Status SavePicture(const std::string& path, std::string_view svg);

}  // namespace nadir::cli
