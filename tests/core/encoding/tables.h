// Small datasets and models, written out in full.
#pragma once

#include <absl/status/statusor.h>
#include <gtest/gtest.h>

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/api/predict.h"
#include "core/encoding/features.h"

namespace nadir::tables {

using Numbers = std::vector<double>;
using Words = std::vector<std::string>;
using Rows = std::vector<Numbers>;

inline constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kEndless = std::numeric_limits<double>::infinity();

// These add a column to `dataset`. An empty word is a missing cell.
Dataset WithNumbers(Dataset dataset, std::string name, Numbers cells);
Dataset WithWords(Dataset dataset, std::string name, const Words& cells);

// "x,y|1,a|2,": a header, then rows. A column is text unless all of its cells are numbers or empty.
Dataset Table(std::string_view text);
Dataset Dense(const Rows& rows, bool column_major = false);
Dataset Sparse(const Rows& rows, int32_t first_index = 1);
// A row for each marker, holding each person's count of the first allele.
Dataset Genotypes(const Rows& counts, Words markers, Words alleles);

// With the target y.
Spec SpecFor(std::string problem, DataOptions data = {});

absl::StatusOr<Observations> Observed(const Spec& spec, const Dataset& dataset);
EncodedData Encoded(const Spec& spec, const Dataset& dataset, bool drop_first_levels = false);
Rows RowsOf(const Features& features);

// `coefficients` is written out in full, output after output.
Fit FitOf(double lambda, Numbers intercept, const Numbers& coefficients);
// A model with the encoding of `training`.
Model ModelOf(const Spec& spec, const Dataset& training, Numbers intercept,
              const Numbers& coefficients, bool drop_first_levels = false);

Numbers NumbersIn(const Predictions& predictions, std::string_view column = "prediction");
Words LabelsIn(const Predictions& predictions);

// Equal but for rounding, and missing in the same places.
testing::AssertionResult Close(const Numbers& got, const Numbers& wanted);
// One of the messages holds every part.
testing::AssertionResult Mentions(const Words& messages, const Words& parts);
testing::AssertionResult Refused(const absl::Status& status, const Words& parts);
template <class T>
testing::AssertionResult Refused(const absl::StatusOr<T>& result, const Words& parts) {
  return Refused(result.status(), parts);
}

}  // namespace nadir::tables
