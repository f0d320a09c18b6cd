// Writing an image in the format that its file's name tells.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "core/types/image.h"

namespace nadir {

// Refuses a name that tells no format, and a format that would lose the image's channels, alpha or
// depth. Without a layout, only the first.
absl::Status CheckImageFormat(const std::string& path, const ImageLayout* layout = nullptr);

struct WrittenImage {
  int64_t depth = 0;
  int64_t clipped = 0;  // The samples that lay outside the format's range.
};

// `planes` is channels x height x width. A .npy file gets the numbers as they are, without alpha.
// The file is replaced atomically.
absl::StatusOr<WrittenImage> WriteImage(const std::string& path, const ImageLayout& layout,
                                        const Tensor& planes);

}  // namespace nadir
