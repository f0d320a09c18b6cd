// How a support vector machine is shown.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& SvmPresentation();

}  // namespace nadir::cli
