// Denoising and deblurring by total variation.
#pragma once

#include "core/api/family.h"

namespace nadir {

const FamilySolver& ImagingSolver();

}  // namespace nadir
