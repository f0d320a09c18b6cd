// The first layer on sparse rows, at a cost that follows their entries.
#pragma once

#include "core/forms/finite_sum.h"
#include "core/network/layer.h"
#include "core/network/scaled_rows.h"

namespace nadir::network {

// As layer.h's Forward.
void Forward(const Layer& layer, const float* x, const ScaledRows& inputs, TermSpan rows,
             Batch& out, Team& team);

// Where there are more features than entries in a batch, a step reaches only the weights of the
// batch's features. Each then bears its penalty for the steps that pass it by.
class SparseGradient {
 public:
  // Keeps a view of `inputs`.
  SparseGradient(const ScaledRows& inputs, Index batch);

  // As layer.h's Differentiate.
  void Differentiate(const Layer& layer, TermSpan rows, const Batch& slopes,
                     const BlockUpdate& update, Team& team);

 private:
  void SortByFeature(TermSpan rows);

  const ScaledRows& inputs_;
  bool reaches_all_;
  std::vector<float> penalties_;  // By feature: one over the chance that a step reaches it.
  std::vector<Index> cursors_;    // By feature; 0 between steps.
  // The batch by columns: the entries of reached_[k] are [starts_[k], starts_[k + 1]).
  std::vector<int32_t> reached_;
  std::vector<Index> starts_;
  std::vector<int32_t> positions_;  // In the batch.
  std::vector<float> values_;
};

}  // namespace nadir::network
