#include "core/dictionary/assessor.h"

#include "core/linalg/visit_order.h"

namespace nadir::dictionary {

Point PointAt(const MatrixOf<float>& atoms) {
  Point point;
  point.parts.arrays[kAtoms] = Tensor::Of(std::vector(atoms.data(), atoms.data() + atoms.size()),
                                          {atoms.cols(), atoms.rows()});
  return point;
}

void CodeTotals::Add(const CodeFit& fit, double row_weight, double unit) {
  const double factor = row_weight * unit * unit;
  weight += row_weight;
  loss += factor * fit.loss;
  error += factor * fit.error;
  gap += factor * fit.gap;
  size += row_weight * fit.size;
}

Assessor::Assessor(const Signals& signals, Index atoms, double lambda, RowList held_out,
                   Enough enough)
    : signals_(signals),
      enough_(std::move(enough)),
      is_held_out_(signals.features.rows),
      coder_(signals, atoms, lambda),
      moments_(signals.columns(), atoms) {
  VisitOrder order(Order::kShuffled, std::ssize(signals.used), /*seed=*/0x5eed);
  for (const int32_t position : order.NextPass()) order_.push_back(signals.used[position]);
  for (const int32_t row : held_out) is_held_out_[row] = true;
}

const Assessment& Assessor::Of(const Point& point) {
  for (const auto& [owner, assessment] : known_) {
    if (!owner.expired() && owner.lock() == point.parts.Find(kAtoms)->owner) return assessment;
  }
  return Measure(point);
}

const Assessment& Assessor::Measure(const Point& point) {
  const InterruptScope scope(nullptr);
  const Tensor& atoms = *point.parts.Find(kAtoms);
  atoms_ = AtomsIn(atoms).cast<double>();
  coder_.Use(atoms_);
  moments_.Scale(0);
  Assessment found{.usage = std::vector<double>(atoms_.cols())};
  AddRows(found);
  for (double& share : found.usage) share /= found.all.weight;
  found.certificate = {
      .objective = found.all.loss / found.all.weight,
      .gap = std::max(moments_.Residual(atoms_), found.all.RelativeGap()),
      // A sample proves nothing.
      .optimum = found.rows < std::ssize(order_) ? Optimum::kInDoubt : Optimum::kAttained};
  std::erase_if(known_, [](const auto& entry) { return entry.first.expired(); });
  return known_.emplace_front(atoms.owner, std::move(found)).second;
}

void Assessor::AddRows(Assessment& assessment) {
  const Index count = std::ssize(order_);
  const InterruptScope::Condition has_enough = [&] {
    return assessment.rows > 0 && enough_(assessment.rows);
  };
  try {
    const InterruptScope scope(&has_enough);
    while (assessment.rows < count) {
      // Chunks grow, so that a stop loses at most half of the work.
      const Index size = std::clamp(assessment.rows, kLeastChunkRows, coder_.capacity());
      AddChunk(RowList(order_).subspan(assessment.rows, std::min(size, count - assessment.rows)),
               assessment);
    }
  } catch (const Interrupted&) {
    return;  // The chunk in progress has left no trace.
  }
}

void Assessor::AddChunk(RowList chunk, Assessment& assessment) {
  coder_.Code(chunk, kExactAccuracy);
  coder_.AddTo(moments_, 1);
  assessment.rows += std::ssize(chunk);
  for (Index i = 0; i < std::ssize(chunk); ++i) {
    const double weight = signals_.weights[chunk[i]];
    CodeTotals& side = is_held_out_[chunk[i]] ? assessment.held_out : assessment.training;
    side.Add(coder_.fit(i), weight, signals_.unit);
    assessment.all.Add(coder_.fit(i), weight, signals_.unit);
    for (const CodeEntry<double>& entry : coder_.code(i)) assessment.usage[entry.atom] += weight;
  }
}

}  // namespace nadir::dictionary
