#include "client/cli/picture_file.h"

#include <absl/strings/ascii.h>

#include <filesystem>

#include "client/cli/outputs.h"
#include "client/io/atomic_file.h"
#include "core/types/status.h"
#include "plot/svg.h"

namespace nadir::cli {

absl::Status CheckPicturePath(std::string_view flag, const std::string& path,
                              std::span<const std::string> inputs) {
  NADIR_RETURN_IF_ERROR(CheckOutputPath(path, inputs));
  const std::string ending = std::filesystem::path(path).extension().string();
  if (absl::AsciiStrToLower(ending) == ".svg" || IsStandardOutput(path)) return absl::OkStatus();
  if (ending.empty()) return CheckReplacesOnly(path, plot::kSvgOpening, "a picture");
  return Invalid(
      "{}: the picture is SVG, so end its name in .svg and not {}; rsvg-convert makes PNG or PDF "
      "from it",
      flag, ending);
}

absl::Status SavePicture(const std::string& path, std::string_view svg) {
  const absl::Status written = WriteFileAtomically(path, svg);
  return written.ok() ? written : absl::UnavailableError(written.message());
}

}  // namespace nadir::cli
