// The report's named coefficients.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "client/cli/feature_names.h"
#include "client/cli/layout.h"
#include "client/cli/report.h"
#include "core/tuning/duels.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr int64_t kMostListedInOrder = 40;  // Up to here, every feature is listed, zeros too.
constexpr size_t kMostRanked = 20;
constexpr int64_t kMostClassesListed = 10;

// Where a feature comes in a long list. Size depends on a column's units, and the point at which it
// enters a path does not, so that goes first.
struct Rank {
  size_t entry = std::numeric_limits<size_t>::max();  // The first fit of the path that uses it.
  double minus_size = 0;
  int64_t feature = 0;

  bool operator<(const Rank& other) const {
    return std::tie(entry, minus_size, feature) <
           std::tie(other.entry, other.minus_size, other.feature);
  }
};

// The features that `fit` uses. Only the first `wanted` are sure to be in order.
std::vector<Rank> Ranked(const Model& model, const Fit& fit, size_t wanted) {
  const int64_t features = model.encoding.features;
  std::unordered_map<int64_t, Rank> ranks(fit.indices.size());
  for (size_t k = 0; k < fit.indices.size(); ++k) {
    Rank& rank = ranks[fit.indices[k] % features];
    rank.feature = fit.indices[k] % features;
    rank.minus_size = std::min(rank.minus_size, -std::abs(fit.values[k]));
  }
  for (size_t position = 0, entered = 0; entered < std::min(wanted, ranks.size()); ++position) {
    for (const int64_t index : model.path[position].indices) {
      const auto found = ranks.find(index % features);
      if (found == ranks.end() || found->second.entry <= position) continue;
      found->second.entry = position;
      ++entered;
    }
  }
  std::vector<Rank> ranked;
  ranked.reserve(ranks.size());
  for (const auto& entry : ranks) ranked.push_back(entry.second);
  std::sort(ranked.begin(), ranked.end());
  return ranked;
}

bool HasIntercept(const Model& model) {
  const ProblemInfo* problem = FindProblem(model.spec.problem);
  return problem->Takes("no_intercept") && !model.spec.linear.no_intercept;
}

}  // namespace

double Coefficient(const Fit& fit, int64_t index) {
  const auto found = std::lower_bound(fit.indices.begin(), fit.indices.end(), index);
  if (found == fit.indices.end() || *found != index) return 0;
  return fit.values[found - fit.indices.begin()];
}

std::string CoefficientSection(const Model& model, const Fit& fit, bool all) {
  const Encoding& encoding = model.encoding;
  const int64_t features = encoding.features;
  const int64_t outputs = std::max<int64_t>(1, std::ssize(fit.intercept));
  const int64_t outputs_listed = all ? outputs : std::min(outputs, kMostClassesListed);

  const size_t wanted = all ? static_cast<size_t>(features) : kMostRanked;
  const std::vector<Rank> ranked = Ranked(model, fit, wanted);
  std::string title = "Coefficients";
  if (IsPenalized(model) || (model.path.size() > 1 && !PathSettings(model).empty()))
    title += " at " + PlaceOnPath(fit);
  title += fmt::format(", in the data's units: {} of {} in use", ranked.size(),
                       Counted(features, "feature"));
  std::vector<int64_t> listed;
  std::string omitted;
  if (features <= kMostListedInOrder) {
    listed.resize(features);
    std::iota(listed.begin(), listed.end(), 0);
  } else if (!ranked.empty()) {
    for (size_t k = 0; k < std::min(wanted, ranked.size()); ++k)
      listed.push_back(ranked[k].feature);
    const bool entered_together = ranked.front().entry == ranked[listed.size() - 1].entry;
    title += entered_together ? ", largest first" : ", as they enter the path";
    if (listed.size() < ranked.size()) {
      omitted = fmt::format("  ... and {} more (--all lists them)\n", ranked.size() - wanted);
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
  if (outputs > 1) add_row("class", [&](int64_t k) { return OutputName(model, k); });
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
