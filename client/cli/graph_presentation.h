// How the models of the graphical lasso are shown.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& GraphPresentation();

// Gives a graph the --names of `plot` or `export`, and makes its fit nearest to their --lambda the
// chosen one. Refuses the two for other models.
absl::Status ApplyGraphFlags(const Arguments& arguments, Model& model);

}  // namespace nadir::cli
