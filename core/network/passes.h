// A batch's way up through the layers, and its slopes' way back. All space is taken at the start.
#pragma once

#include "core/network/sparse_layer.h"

namespace nadir::network {

// Writes the scaled `rows` to the first rows of `batch`.
void ReadBatch(const ScaledRows& inputs, TermSpan rows, Batch& batch, Team& team);

// The multiply-adds of one row's way up.
double ForwardWork(std::span<const Layer> layers, const ScaledRows& inputs);

class Passes {
 public:
  enum class Use { kForward, kBoth };

  // For at most `batch` rows at a time. Keeps a view of `inputs`.
  Passes(std::span<const Layer> layers, const ScaledRows& inputs, Index batch, Use use);

  void Up(TermSpan rows, const float* x, Team& team);
  const Batch& outputs() const { return values_.back(); }

  // For the caller to fill with the derivatives in the last layer's sums, and 0 in the padding.
  Batch& slopes() { return slopes_.back(); }
  // After Up with the same rows. The inputs get no derivative.
  void Down(TermSpan rows, const float* x, const BlockUpdate& update, Team& team);

 private:
  std::vector<Layer> layers_;
  const ScaledRows& inputs_;
  std::optional<SparseGradient> sparse_;
  std::vector<Batch> values_;  // What goes into each layer, and then the outputs.
  std::vector<Batch> slopes_;  // Of each layer's sums.
};

// Takes `rows` up through the layers a batch at a time, each thread its own. visit(passes, first,
// count) then finds the outputs of rows[first], ... in `passes`. Interruptible.
void ForEachBatch(std::span<const Layer> layers, const ScaledRows& inputs, TermSpan rows,
                  const float* x, absl::FunctionRef<void(Passes&, Index first, Index count)> visit);

// The rows that such a pass over the data takes at once.
inline constexpr Index kRowsAtOnce = 126;

}  // namespace nadir::network
