// The codes of new rows, and the rows that those codes rebuild.
#include "core/dictionary/assessor.h"
#include "core/dictionary/family.h"
#include "core/linalg/parallel.h"
#include "core/prediction/learned_rows.h"
#include "core/prediction/row_reader.h"
#include "core/types/status.h"

namespace nadir::dictionary {
namespace {

// A row that the model's --missing rule drops is not among those used.
absl::StatusOr<Signals> ReadRows(const Model& model, const Dataset& dataset,
                                 std::vector<std::string>& notes) {
  NADIR_ASSIGN_OR_RETURN(NewRows rows, ReadNewRows(model, dataset, notes));
  std::vector<double> weights(dataset.rows);
  for (const int32_t row : rows.kept) weights[row] = 1;
  return Signals::Make(std::move(rows.features), weights, dataset);
}

// For the rows of a matrix with `width` columns, which are NaN until they are taken.
class FloatRows {
 public:
  FloatRows(Index rows, Index width) : values_(rows * width, NAN), width_(width) {}

  // Sets the row to 0.
  Eigen::Map<Eigen::VectorXf> Take(Index row) {
    return Eigen::Map<Eigen::VectorXf>(&values_[row * width_], width_).setZero();
  }
  std::span<const float> values() const { return values_; }

 private:
  std::vector<float> values_;
  Index width_;
};

// Calls visit(row, code) for each used row, from several threads. Returns the worst relative gap.
double CodeRows(const Fit& fit, const Signals& signals,
                absl::FunctionRef<void(Index, std::span<const CodeEntry<double>>)> visit) {
  const Block atoms = AtomsIn(*fit.annex.Find(kAtoms)).cast<double>();
  BatchCoder<double> coder(signals, atoms.cols(), fit.lambda);
  coder.Use(atoms);
  double worst = 0;
  ForEachPiece(signals.used, coder.capacity(), [&](RowList chunk) {
    coder.Code(chunk, kExactAccuracy);
    const Index count = std::ssize(chunk);
    ForEachRange(count, static_cast<double>(count * atoms.rows()), [&](Range range) {
      for (Index i = range.begin; i < range.end; ++i) visit(chunk[i], coder.code(i));
    });
    for (Index i = 0; i < count; ++i) {
      if (coder.fit(i).loss > 0) worst = std::max(worst, coder.fit(i).gap / coder.fit(i).loss);
    }
  });
  return worst;
}

}  // namespace

absl::StatusOr<Predictions> Predict(const Model& model, const Dataset& dataset,
                                    const PredictOptions& options) {
  constexpr Index kMostOutputs = Index{1} << 30;
  const Fit& fit = model.MainFit();
  const auto atoms = AtomsIn(*fit.annex.Find(kAtoms));
  const Index width = options.transform ? atoms.cols() : atoms.rows();
  if (dataset.rows > kMostOutputs / width) {
    return Invalid("{} rows of {} numbers are more than 2^30 in all; split the input", dataset.rows,
                   width);
  }
  if (options.transform && options.score) return Invalid("--score: goes with predict only");
  std::vector<std::string> notes;
  NADIR_ASSIGN_OR_RETURN(const Signals signals, ReadRows(model, dataset, notes));

  FloatRows outputs(dataset.rows, width);
  FloatRows originals(options.transform ? 0 : dataset.rows, width);
  const double gap = CodeRows(fit, signals, [&](Index row, auto code) {
    auto output = outputs.Take(row);
    for (const CodeEntry<double>& entry : code) {
      const auto value = static_cast<float>(entry.value * signals.unit);
      if (options.transform) {
        output[entry.atom] = value;
      } else {
        output += value * atoms.col(entry.atom);
      }
    }
    if (options.transform) return;
    auto original = originals.Take(row);
    ForEachInRow(signals.features, row,
                 [&](Index j, double value) { original[j] = static_cast<float>(value); });
  });

  Predictions result = options.transform
                           ? Predictions{.table = FeatureTable(outputs.values(), dataset.rows, "z")}
                           : Reconstructions(model, originals.values(), outputs.values(),
                                             dataset.rows, options.score);
  result.notes = std::move(notes);
  if (gap > kExactGap) {
    result.notes.push_back(
        fmt::format("the largest relative duality gap of a row's code is {:.2g}", gap));
  }
  return result;
}

}  // namespace nadir::dictionary
