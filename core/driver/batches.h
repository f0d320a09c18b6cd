// Online learning: a model that a stochastic algorithm carries on with one batch after another.
#pragma once

#include "core/types/model.h"

namespace nadir {

// What a model keeps about the rows so far.
struct BatchHistory {
  double batches = 0;
  double rows = 0;
  double weight = 0;  // The family's yardstick for the weights of later batches.
  double mark = 0;    // Of the last batch: a number that other rows are most unlikely to share.

  // Of no batches, unless the model has a sound one.
  static BatchHistory Of(const Model& model);
  void StoreIn(SolverState& state) const;
  bool IsLast(double batch_mark) const;
};

// Whether the warm start, which may be null, has a history under this objective and algorithm.
bool CarriesOn(const Spec& spec, const Model* warm_start);

// Gives a new batch one epoch, unless the spec says when to stop. After other rows, notes that the
// figures are this batch's; `how` ends that sentence.
void AnnounceBatch(const BatchHistory& before, double mark, std::string_view how, Model& model);

}  // namespace nadir
