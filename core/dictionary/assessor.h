// The objective and the certificate of a dictionary, from exact codes in double precision.
#pragma once

#include <list>

#include "core/dictionary/batch_coder.h"
#include "core/dictionary/family.h"
#include "core/forms/point.h"

namespace nadir::dictionary {

// A point has the part kAtoms, as a fit does. These matrices have the atoms as columns.
inline Eigen::Map<const MatrixOf<float>> AtomsIn(const Tensor& atoms) {
  return {atoms.As<float>().data(), atoms.shape[1], atoms.shape[0]};
}
Point PointAt(const MatrixOf<float>& atoms);

// Weighted sums over some rows, in the data's units.
struct CodeTotals {
  double weight = 0;
  double loss = 0;
  double error = 0;
  double gap = 0;
  double size = 0;

  void Add(const CodeFit& fit, double row_weight, double unit);
  double RelativeGap() const { return loss > 0 ? gap / loss : 0; }
};

struct Assessment {
  Certificate certificate;
  Index rows = 0;  // Those that were measured.
  CodeTotals all;
  CodeTotals training;
  CodeTotals held_out;
  std::vector<double> usage;  // For each atom, the share of the rows whose code has it.
};

class Assessor {
 public:
  // Polled from any thread, with the number of rows measured so far. They come in a random order
  // that never changes, and the first few always count.
  using Enough = std::function<bool(Index rows)>;

  Assessor(const Signals& signals, Index atoms, double lambda, RowList held_out, Enough enough);

  // Makes a pass over the rows. It is not interruptible, as `enough` ends it.
  const Assessment& Measure(const Point& point);
  // The same, unless the point or a copy of it has been measured.
  const Assessment& Of(const Point& point);
  // Those of the last pass.
  CodeMoments<double>& moments() { return moments_; }

 private:
  void AddRows(Assessment& assessment);
  void AddChunk(RowList chunk, Assessment& assessment);

  const Signals& signals_;
  Enough enough_;
  std::vector<int32_t> order_;
  std::vector<bool> is_held_out_;
  Block atoms_;
  BatchCoder<double> coder_;
  CodeMoments<double> moments_;
  // By the owner of the atoms, for as long as they live.
  std::list<std::pair<std::weak_ptr<const void>, Assessment>> known_;
};

}  // namespace nadir::dictionary
