// The scores of new rows, a_i.x + c, added up a feature at a time.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

// A non-zero coefficient.
struct ScoreTerm {
  int64_t feature = 0;
  int64_t output = 0;
  double value = 0;
};

// Starts from the intercepts. A cell that no coefficient touches cannot change a score, so it is
// never read. The arguments must outlive the sheet.
class ScoreSheet {
 public:
  ScoreSheet(const Model& model, const Fit& fit, const Dataset& dataset,
             std::vector<std::string>& notes);

  const Model& model() const { return model_; }
  const Fit& fit() const { return fit_; }
  const Dataset& dataset() const { return dataset_; }
  bool imputes() const { return model_.spec.data.missing == "impute"; }
  void Note(std::string note) { notes_.push_back(std::move(note)); }

  // By rising feature.
  std::span<const ScoreTerm> terms() const { return terms_; }
  std::span<const ScoreTerm> TermsOf(int64_t first_feature, int64_t count = 1) const;

  double& Score(int64_t row, int64_t output) { return scores_[output * dataset_.rows + row]; }
  void Add(int64_t row, std::span<const ScoreTerm> terms, double value) {
    for (const ScoreTerm& term : terms) Score(row, term.output) += term.value * value;
  }

  // Below, `column` counts the columns of the model's input, not its features.
  // Adds a whole column of numbers, whose feature has these terms.
  void AddNumbers(int64_t column, const Values& values, std::span<const ScoreTerm> terms);
  // The same for a column that may be stored as text. Refuses text that is no number.
  absl::Status AddNumberColumn(int64_t column, const Column& input,
                               std::span<const ScoreTerm> terms);
  // Records a cell that is missing or infinite, under the model's --missing rule.
  void ReportGap(int64_t row, int64_t column, bool infinite);
  // The same for a number, returning what stands in for it.
  double StandIn(int64_t row, int64_t column, double value);

  // A column for each output, with NaN in dropped rows; or the first cell that was refused.
  absl::StatusOr<std::vector<double>> Finish() &&;

 private:
  absl::Status Refusal() const;

  const Model& model_;
  const Fit& fit_;
  const Dataset& dataset_;
  std::vector<std::string>& notes_;
  std::vector<ScoreTerm> terms_;
  std::vector<double> scores_;
  std::vector<bool> incomplete_;
  int64_t refused_row_ = -1;
  int64_t refused_column_ = 0;
  bool refused_as_infinite_ = false;
};

// Each adds the features of one kind of input to the sheet, or refuses an input that does not fit.
absl::Status AddTable(ScoreSheet& sheet);
absl::Status AddMatrix(ScoreSheet& sheet);
absl::Status AddGenotypes(ScoreSheet& sheet);

}  // namespace nadir
