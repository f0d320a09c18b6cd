// How a model of `assimilate` is shown.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& AssimilationPresentation();

}  // namespace nadir::cli
