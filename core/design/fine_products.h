// Products for the last step of refinement, where rounding is multiplied by the condition squared.
#pragma once

#include "core/design/design.h"

namespace nadir {

// Z[:, columns]' vectors, summed in extended precision before the centring and scaling. It treats
// the matrix as dense. Interruptible.
Block CorrelateFinely(const Design& design, IndexSpan columns, const ConstBlockRef& vectors);

}  // namespace nadir
