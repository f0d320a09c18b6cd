// The report's path of lambdas or Cs, with the cross-validation curve drawn beside it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "client/cli/layout.h"
#include "client/cli/report.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr int64_t kEvenlySpacedRows = 12;
constexpr int64_t kMostSettings = 40;
constexpr int kCurveWidth = 25;

std::set<int64_t> ListedPositions(const Model& model, bool all) {
  const int64_t length = std::ssize(model.path);
  // A grid of settings has no order to sample along.
  all = all || (length <= kMostSettings && !PathSettings(model).empty());
  const int64_t rows = all ? length : std::min(length, kEvenlySpacedRows);
  std::set<int64_t> positions = {0};
  for (int64_t row = 1; row < rows; ++row) positions.insert(row * (length - 1) / (rows - 1));
  if (model.cross_validation) {
    positions.insert({model.cross_validation->best, model.cross_validation->one_standard_error});
  }
  return positions;
}

// Draws "--o--", a mean with a standard error on each side, on one scale for the whole curve.
class ErrorBars {
 public:
  explicit ErrorBars(const CrossValidation& curve) : curve_(curve) {
    for (int64_t i = 0; i < std::ssize(curve.mean); ++i) {
      if (!IsFinite(i)) continue;
      low_ = std::min(low_, curve.mean[i] - curve.standard_error[i]);
      high_ = std::max(high_, curve.mean[i] + curve.standard_error[i]);
    }
  }

  std::string Draw(int64_t i) const {
    std::string bar(kCurveWidth, ' ');
    if (IsFinite(i)) {
      const double mean = curve_.mean[i];
      const double error = curve_.standard_error[i];
      for (int cell = Cell(mean - error); cell <= Cell(mean + error); ++cell) bar[cell] = '-';
      bar[Cell(mean)] = 'o';
    }
    return '|' + bar + '|';
  }

 private:
  bool IsFinite(int64_t i) const {
    return std::isfinite(curve_.mean[i] + curve_.standard_error[i]);
  }

  int Cell(double value) const {
    const double share = (value - low_) / (high_ - low_);
    return share > 0 ? static_cast<int>(std::lround(std::min(share, 1.0) * (kCurveWidth - 1))) : 0;
  }

  const CrossValidation& curve_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

std::string Marks(const Model& model, int64_t position) {
  std::vector<std::string_view> marks;
  if (position == model.cross_validation->best) marks.emplace_back("best");
  if (position == model.cross_validation->one_standard_error) marks.emplace_back("1se");
  if (position == model.chosen) marks.emplace_back("used");
  return fmt::format("{}", fmt::join(marks, ", "));
}

std::string Choices(const Model& model) {
  const CrossValidation& curve = *model.cross_validation;
  const bool by_lambda = PathSettings(model).empty();
  const auto describe = [&](int64_t i, std::string_view rule) {
    const Fit& fit = model.path[i];
    return fmt::format("{} ({})", by_lambda ? fmt::format("{:.6g}", fit.lambda) : PlaceOnPath(fit),
                       i == model.chosen ? "the model uses it" : rule);
  };
  return fmt::format("  Best{}: {}\n  {} within one standard error: {}\n",
                     by_lambda ? " lambda" : "", describe(curve.best, "--cv-rule best"),
                     by_lambda ? "Largest" : "Smoothest",
                     describe(curve.one_standard_error, "--cv-rule 1se"));
}

}  // namespace

std::string PathSection(const Model& model, bool all) {
  const std::optional<CrossValidation>& curve = model.cross_validation;
  if (model.path.size() == 1 && !curve) return "";
  const std::set<int64_t> positions = ListedPositions(model, all);
  const std::vector<std::string> settings = PathSettings(model);
  std::string title =
      "Path of " + Counted(std::ssize(model.path), settings.empty() ? "lambda" : "setting");
  if (curve) title += fmt::format(", with {}-fold cross-validation", curve->folds);
  if (positions.size() < model.path.size()) title += " (--all lists every one)";

  std::vector<std::string> header = settings;
  if (settings.empty()) header = {"lambda"};
  TextTable table(std::string(header.size(), '>') + ">>>>><<");
  header.insert(header.end(), {std::string(SizeName(model)), "objective", "gap"});
  std::optional<ErrorBars> bars;
  if (curve) {
    header.insert(header.end(), {"cv " + curve->measure, "s.e."});
    bars.emplace(*curve);
  }
  table.AddRow(std::move(header));
  for (const int64_t i : positions) {
    const Fit& fit = model.path[i];
    std::vector<std::string> row;
    if (settings.empty()) row.push_back(fmt::format("{:.6g}", fit.lambda));
    for (const std::string& name : settings)
      row.push_back(fmt::format("{:.6g}", Quantity(fit, name)));
    row.insert(row.end(), {SizeOf(fit), fmt::format("{:#.7g}", fit.objective),
                           fmt::format("{:.2g}", fit.gap)});
    if (curve) {
      row.insert(row.end(),
                 {fmt::format("{:#.5g}", curve->mean[i]),
                  fmt::format("{:.3g}", curve->standard_error[i]), bars->Draw(i), Marks(model, i)});
    }
    table.AddRow(std::move(row));
  }
  return fmt::format("{}\n{}{}", title, table.Render("  "), curve ? Choices(model) : "");
}

}  // namespace nadir::cli
