// How a restored image is reported.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& ImagePresentation();

}  // namespace nadir::cli
