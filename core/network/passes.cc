#include "core/network/passes.h"

#include "core/linalg/interrupt.h"

namespace nadir::network {

void ReadBatch(const ScaledRows& inputs, TermSpan rows, Batch& batch, Team& team) {
  constexpr double kReadWork = 24;  // A number from memory, in multiply-adds.
  // Far enough to hide the wait for a row.
  const Index ahead = std::clamp<Index>(1024 / inputs.columns(), 2, 8);
  const auto work = static_cast<double>(std::ssize(rows) * inputs.columns());
  team.Share(kReadWork * work, [&](int part, int parts) {
    const Range own = PartOf(std::ssize(rows), part, parts);
    for (Index i = own.begin; i < own.end; ++i)
      inputs.Read(rows[i], rows[std::min(i + ahead, own.end - 1)], batch.Row(i));
  });
}

double ForwardWork(std::span<const Layer> layers, const ScaledRows& inputs) {
  constexpr double kSparseCost = 8;
  double work = (inputs.IsSparse() ? kSparseCost : 1) * (inputs.Entries() + 1) *
                static_cast<double>(Padded(layers[0].outputs));
  for (const Layer& layer : layers.subspan(1)) work += static_cast<double>(layer.size());
  return work;
}

Passes::Passes(std::span<const Layer> layers, const ScaledRows& inputs, Index batch, Use use)
    : layers_(layers.begin(), layers.end()), inputs_(inputs) {
  if (inputs.IsSparse() && use == Use::kBoth) sparse_.emplace(inputs, batch);
  values_.emplace_back(inputs.IsSparse() ? 0 : batch, inputs.columns());
  for (const Layer& layer : layers) {
    values_.emplace_back(batch, layer.outputs);
    slopes_.emplace_back(use == Use::kBoth || &layer == &layers.back() ? batch : 0, layer.outputs);
  }
}

void Passes::Up(TermSpan rows, const float* x, Team& team) {
  if (inputs_.IsSparse()) {
    Forward(layers_[0], x, inputs_, rows, values_[1], team);
  } else {
    ReadBatch(inputs_, rows, values_[0], team);
  }
  for (size_t k = inputs_.IsSparse() ? 1 : 0; k < layers_.size(); ++k)
    Forward(layers_[k], x, values_[k], std::ssize(rows), values_[k + 1], team);
}

void Passes::Down(TermSpan rows, const float* x, const BlockUpdate& update, Team& team) {
  const Index count = std::ssize(rows);
  for (size_t k = layers_.size() - 1; k > 0; --k) {
    Backward(layers_[k], x, slopes_[k], count, layers_[k - 1].activation, values_[k],
             slopes_[k - 1], team);
    Differentiate(layers_[k], values_[k], slopes_[k], count, update, team);
  }
  if (sparse_) return sparse_->Differentiate(layers_[0], rows, slopes_[0], update, team);
  Differentiate(layers_[0], values_[0], slopes_[0], count, update, team);
}

void ForEachBatch(std::span<const Layer> layers, const ScaledRows& inputs, TermSpan rows,
                  const float* x, absl::FunctionRef<void(Passes&, Index, Index)> visit) {
  const double work = ForwardWork(layers, inputs) * static_cast<double>(rows.size());
  ForEachRange(std::ssize(rows), work / 100, [&](Range own) {
    Passes passes(layers, inputs, std::min(kRowsAtOnce, own.size()), Passes::Use::kForward);
    Team::Gather(1, [&](Team& alone) {
      for (Index first = own.begin; first < own.end; first += kRowsAtOnce) {
        CheckInterrupt();
        const Index count = std::min(kRowsAtOnce, own.end - first);
        passes.Up(rows.subspan(first, count), x, alone);
        visit(passes, first, count);
      }
    });
  });
}

}  // namespace nadir::network
