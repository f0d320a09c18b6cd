// How a split into a low-rank and a sparse matrix is shown.
#include "client/cli/robust_pca_presentation.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cli/layout.h"
#include "core/encoding/columns.h"
#include "core/robust_pca/family.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

constexpr int64_t kListed = 10;

std::string LowRankSection(const Fit& fit, bool all) {
  const Tensor& values = *fit.annex.Find("s");
  if (values.size() == 0)
    return "Low-rank part: 0; a larger --lambda keeps more of the data in it\n";
  std::string listed;
  const int64_t shown = all ? values.size() : std::min(values.size(), kListed);
  for (int64_t k = 0; k < shown; ++k)
    listed += fmt::format("{}{:.5g}", k > 0 ? ", " : "", values[k]);
  if (shown < values.size()) listed += fmt::format(", ..., {:.5g}", values[values.size() - 1]);
  return fmt::format("Low-rank part: rank {}\n  {}\n", values.size(),
                     Wrap("singular values " + listed, kPageWidth - 2, "  "));
}

// Reorders the outliers.
std::string NoiseHint(const Tensor& sparse, std::vector<int64_t>& outliers) {
  const auto middle = outliers.begin() + std::ssize(outliers) / 2;
  std::ranges::nth_element(outliers, middle, {}, [&](int64_t k) { return std::abs(sparse[k]); });
  const std::string hint = fmt::format(
      "So many look like dense noise, which also swells the rank. Half are under {:.2g} in size; "
      "a --delta of several times that sets noise apart.",
      std::abs(sparse[*middle]));
  return fmt::format("  {}\n", Wrap(hint, kPageWidth - 2, "  "));
}

std::string SparseSection(const Model& model, bool all) {
  const Fit& fit = model.MainFit();
  const Tensor& sparse = *fit.annex.Find("sparse");
  const Tensor& dual = *fit.annex.Find("dual");
  std::vector<int64_t> outliers;
  for (int64_t k = 0; k < sparse.size(); ++k) {
    if (IsOutlier(sparse[k], dual[k], fit.lambda)) outliers.push_back(k);
  }
  const int64_t count = std::ssize(outliers);
  if (count == 0) return "Sparse part: no outliers\n";
  const int64_t shown = all ? count : std::min(count, kListed);
  std::partial_sort(
      outliers.begin(), outliers.begin() + shown, outliers.end(), [&](int64_t a, int64_t b) {
        return std::pair(-std::abs(sparse[a]), a) < std::pair(-std::abs(sparse[b]), b);
      });
  const std::span<const std::string> names = model.annex.Texts("columns");
  TextTable table("><>");
  table.AddRow({"row", "column", "outlier"});
  for (const int64_t k : std::span(outliers).first(shown)) {
    const int64_t column = k % sparse.shape[1];
    table.AddRow({std::to_string(k / sparse.shape[1] + 1),
                  names.empty() ? PositionName(column) : names[column],
                  fmt::format("{:.5g}", sparse[k])});
  }
  const double share = static_cast<double>(count) / fit.quantities.find("known")->second;
  const bool is_noisy = share > 0.5 && !model.spec.linear.delta && fit.annex.Find("s")->size() > 0;
  return fmt::format("Sparse part: {}, {:.3g}% of the known entries{}\n{}{}",
                     Counted(count, "outlier"), 100 * share, shown < count ? "; the largest:" : "",
                     table.Render("  "), is_noisy ? NoiseHint(sparse, outliers) : "");
}

class SplitPresentation final : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    const Fit& fit = model.MainFit();
    const Tensor& sparse = *fit.annex.Find("sparse");
    std::string title =
        fmt::format("{}, {}, {}", model.spec.problem, Counted(sparse.shape[0], "row"),
                    Counted(sparse.shape[1], "column"));
    const double unknown =
        static_cast<double>(sparse.size()) - fit.quantities.find("known")->second;
    if (unknown > 0) title += fmt::format(", {:.0f} unknown", unknown);
    if (const auto delta = model.spec.linear.delta)
      title += fmt::format(", noise up to {:g}", *delta);
    return title;
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    return {LowRankSection(model.MainFit(), options.all), SparseSection(model, options.all)};
  }

  std::vector<std::string_view> Pictures(const Model& /*model*/) const override {
    return {"convergence"};
  }
};

}  // namespace

const Presentation& RobustPcaPresentation() {
  static const SplitPresentation kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
