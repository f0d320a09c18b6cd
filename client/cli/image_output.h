// --image FILE: writing the restored image of a model.
#pragma once

#include <absl/status/statusor.h>

#include "client/cli/arguments.h"
#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir::cli {

// Each does nothing without --image.

// Before solving: the file's format suits the dataset's image.
absl::Status CheckImageSuits(const Arguments& arguments, const Dataset& dataset);
// Before writing anything: the same for a model. Where the command line does not name the image
// that was solved, this also sees that the file is not that image, nor the blur's kernel.
absl::Status CheckImageSuits(const Arguments& arguments, const Model& model);

// Writes it, and tells of it in a note and in the quantity "clipped".
absl::Status SaveImage(const Arguments& arguments, Model& model);

// Refuses --image for a problem that restores none.
absl::Status CheckRestoresImage(const Arguments& arguments, const std::string& problem);

}  // namespace nadir::cli
