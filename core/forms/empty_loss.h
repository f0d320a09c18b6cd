#pragma once

#include "core/forms/composite.h"

namespace nadir {

// The loss of the model without features, beside which an objective may be negligible. It ignores
// bounds that exclude 0: the nearest point within them can be any number of times worse.
inline double EmptyLoss(const Composite& form) {
  Block scores = Block::Zero(form.design.rows(), form.outputs());
  if (!form.penalty.IsPinned(form.design.ones()))
    scores.rowwise() = form.loss.BestConstant().transpose();
  return form.loss.Value(scores);
}

}  // namespace nadir
