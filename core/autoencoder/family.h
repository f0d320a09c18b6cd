// Deep autoencoders: perceptrons whose targets are their own inputs.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& AutoencoderSolver();

}  // namespace nadir
