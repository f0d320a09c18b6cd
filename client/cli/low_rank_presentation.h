// How models of `complete` and `low-rank` are shown.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& LowRankPresentation();

}  // namespace nadir::cli
