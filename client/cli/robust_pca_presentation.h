#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& RobustPcaPresentation();

}  // namespace nadir::cli
