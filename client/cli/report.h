// What `solve`, `wait` and `show` print about a model.
#pragma once

#include <optional>
#include <string>

#include "core/types/model.h"

namespace nadir::cli {

struct ReportOptions {
  bool all = false;                       // Every coefficient and every lambda, however many.
  std::optional<double> lambda;           // Show the path's nearest point rather than its main one.
  std::optional<int64_t> position;        // Or show this one.
  std::optional<std::string> model_path;  // Where the model was saved.
  double read_seconds = 0;
  std::optional<double> total_seconds;  // By default, those of the solve.
};

// The report for people.
std::string TextReport(const Model& model, const ReportOptions& options);

// The parts of TextReport, each empty where it has nothing to say.
std::string CoefficientSection(const Model& model, const Fit& fit, bool all);
std::string PathSection(const Model& model, bool all);
std::string ScoreTable(const std::vector<Score>& scores);
std::string ConfusionSections(const Annex& annex, std::span<const std::string> labels, bool all);

// At `index` = output * features + feature.
double Coefficient(const Fit& fit, int64_t index);

// The fit that `options` asks for.
const Fit& ShownFit(const Model& model, const ReportOptions& options);

// Whether the model's lambdas mean anything: it has a penalty.
bool IsPenalized(const Model& model);

// Those of "C" and "gamma" that place its fits on the path, where lambda does not.
std::vector<std::string> PathSettings(const Model& model);

// NaN where the fit has none of that name.
double Quantity(const Fit& fit, std::string_view name);

// What a fit's size is counted in, "non-zero" or "support vectors", and that count.
std::string_view SizeName(const Model& model);
std::string SizeOf(const Fit& fit);

}  // namespace nadir::cli
