// The report's named coefficients.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "client/cli/feature_names.h"
#include "client/cli/layout.h"
#include "client/cli/report.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr int64_t kMostListedInOrder = 40;  // Up to here, every feature is listed, zeros too.
constexpr size_t kLargestListed = 20;
constexpr int64_t kMostClassesListed = 10;

// The features with a non-zero coefficient, by falling magnitude of their largest one.
std::vector<int64_t> LargestFirst(const Fit& fit, int64_t features) {
  std::map<int64_t, double> magnitudes;
  for (size_t k = 0; k < fit.indices.size(); ++k) {
    double& magnitude = magnitudes[fit.indices[k] % features];
    magnitude = std::max(magnitude, std::abs(fit.values[k]));
  }
  std::vector<std::pair<double, int64_t>> ranked;
  ranked.reserve(magnitudes.size());
  for (const auto& [feature, magnitude] : magnitudes) ranked.emplace_back(-magnitude, feature);
  std::sort(ranked.begin(), ranked.end());
  std::vector<int64_t> order;
  order.reserve(ranked.size());
  for (const auto& entry : ranked) order.push_back(entry.second);
  return order;
}

double Coefficient(const Fit& fit, int64_t index) {
  const auto found = std::lower_bound(fit.indices.begin(), fit.indices.end(), index);
  if (found == fit.indices.end() || *found != index) return 0;
  return fit.values[found - fit.indices.begin()];
}

bool HasIntercept(const Model& model) {
  const ProblemInfo* problem = FindProblem(model.spec.problem);
  return problem->family == Family::kLinearModel && !model.spec.linear.no_intercept;
}

}  // namespace

std::string CoefficientSection(const Model& model, const Fit& fit, bool all) {
  const Encoding& encoding = model.encoding;
  const int64_t features = encoding.features;
  const int64_t outputs = std::max<int64_t>(1, std::ssize(fit.intercept));
  const int64_t outputs_listed = all ? outputs : std::min(outputs, kMostClassesListed);

  std::vector<int64_t> listed = LargestFirst(fit, features);
  std::string title = "Coefficients";
  if (IsPenalized(model)) title += fmt::format(" at lambda {:.6g}", fit.lambda);
  title += fmt::format(", in the data's units: {} of {} in use", listed.size(),
                       Counted(features, "feature"));
  std::string omitted;
  if (features <= kMostListedInOrder) {
    listed.resize(features);
    std::iota(listed.begin(), listed.end(), 0);
  } else if (!listed.empty()) {
    title += ", largest first";
    if (!all && listed.size() > kLargestListed) {
      omitted =
          fmt::format("  ... and {} more (--all lists them)\n", listed.size() - kLargestListed);
      listed.resize(kLargestListed);
    }
  }
  if (outputs_listed < outputs) {
    omitted += fmt::format("  {} of {} classes (--all lists them)\n", outputs_listed, outputs);
  }

  TextTable table('<' + std::string(outputs_listed, '>'));
  const int digits = outputs > 1 && !all ? 4 : 7;
  const auto add_row = [&](std::string name, const auto& cell) {
    std::vector<std::string> row = {std::move(name)};
    for (int64_t output = 0; output < outputs_listed; ++output) row.push_back(cell(output));
    table.AddRow(std::move(row));
  };
  const auto number = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  if (outputs > 1) add_row("class", [&](int64_t k) { return encoding.labels[k]; });
  if (HasIntercept(model)) {
    add_row("(intercept)", [&](int64_t k) { return number(fit.intercept[k]); });
  }
  const FeatureNames feature_name(encoding);
  for (const int64_t feature : listed) {
    add_row(feature_name(feature),
            [&](int64_t k) { return number(Coefficient(fit, k * features + feature)); });
  }
  return fmt::format("{}\n{}{}", title, table.Render("  "), omitted);
}

}  // namespace nadir::cli
