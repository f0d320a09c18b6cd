// How an autoencoder is shown.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& AutoencoderPresentation();

}  // namespace nadir::cli
