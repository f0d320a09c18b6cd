#include "core/dictionary/first_atoms.h"

#include <random>

#include "core/dictionary/assessor.h"
#include "core/encoding/known.h"
#include "core/linalg/visit_order.h"

namespace nadir::dictionary {

MatrixOf<float> DrawAtoms(const Signals& signals, RowList training, const Plan& plan,
                          uint64_t seed) {
  // Equal rows would give equal atoms, which no step could tell apart.
  constexpr float kJitter = 0.05F;
  std::mt19937_64 random(seed);
  MatrixOf<float> atoms(signals.columns(), plan.atoms);
  for (float& entry : atoms.reshaped()) entry = static_cast<float>(random() >> 41) - 0x1p22F + 0.5F;
  for (Index k = 0; k < plan.atoms; ++k) Normalize<float>(atoms.col(k));

  VisitOrder order(Order::kShuffled, std::ssize(training), seed + 1);
  Index k = 0;
  for (const int32_t position : order.NextPass()) {
    const int32_t row = training[position];
    if (signals.norms[row] <= plan.lambda) continue;
    auto atom = atoms.col(k);
    atom *= kJitter;
    const double factor = signals.unit / signals.norms[row];
    signals.Read(row,
                 [&](Index j, double value) { atom[j] += static_cast<float>(factor * value); });
    Normalize<float>(atom);
    if (++k == plan.atoms) break;
  }
  return atoms;
}

MatrixOf<float> MovedAtoms(const Model& model, const Encoding& encoding) {
  const auto given = AtomsIn(*model.MainFit().annex.Find(kAtoms));
  const std::vector<int64_t> places = FeaturePlaces(model.encoding, encoding);
  MatrixOf<float> atoms = MatrixOf<float>::Zero(encoding.features, given.cols());
  for (Index k = 0; k < given.cols(); ++k) {
    for (Index j = 0; j < given.rows(); ++j) {
      if (places[j] >= 0) atoms(places[j], k) = given(j, k);
    }
  }
  return atoms;
}

}  // namespace nadir::dictionary
