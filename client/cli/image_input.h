// Images that the command reads for other ends than restoring them.
#pragma once

#include "client/io/read.h"
#include "core/types/attachment.h"
#include "core/types/image.h"

namespace nadir::cli {

// Whether it was read from a picture or an array of three axes. If so, it has a layout.
bool IsImage(const Dataset& dataset);

// What `inspect` prints.
std::string DescribeImage(const std::string& name, const Input& input);

// A picture has no scale of its own, so its brightness is scaled to add up to 1.
absl::StatusOr<Attachment> KernelFromPicture(const Dataset& picture, const std::string& path);

}  // namespace nadir::cli
