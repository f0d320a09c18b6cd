#include "core/api/memory.h"

#include <algorithm>

#include "core/api/family.h"
#include "core/encoding/data_shape.h"
#include "core/types/column_names.h"

namespace nadir {
namespace {

int64_t Rounded(double bytes) { return static_cast<int64_t>(std::min(0x1p62, bytes)); }

}  // namespace

int64_t CountFits(const Spec& spec, const Dataset& given) {
  const Dataset dataset = Respelled(given, ColumnsNamedBy(spec));
  return Rounded(SolverFor(spec).CountFits(spec) * std::max(FoldCount(spec, dataset), 1.0));
}

int64_t EstimateMemory(const Spec& spec, const Dataset& given, int cores) {
  constexpr double kProcessBytes = 64 << 20;
  const Dataset dataset = Respelled(given, ColumnsNamedBy(spec));
  const auto threads =
      static_cast<int>(std::min<int64_t>(cores, spec.solver.threads.value_or(cores)));
  return Rounded(kProcessBytes + ShapeOf({}, dataset).data_bytes +
                 SolverFor(spec).SolveBytes(spec, dataset, threads));
}

int64_t EstimatePredictionMemory(const Model& model, const Dataset& dataset,
                                 const PredictOptions& options) {
  return Rounded(ShapeOf({}, dataset).data_bytes +
                 SolverFor(model.spec).PredictionBytes(model, dataset, options));
}

}  // namespace nadir
