// How a dictionary is shown.
#include "client/cli/dictionary_presentation.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "client/cli/layout.h"
#include "client/cli/learning_pictures.h"
#include "core/dictionary/family.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

// The positions of the `count` values that are largest in size, from the largest down.
template <class ValueAt>
std::vector<int64_t> Largest(int64_t size, int64_t count, ValueAt value) {
  std::vector<int64_t> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::partial_sort(positions, positions.begin() + std::min(count, size), {},
                            [&](int64_t k) { return std::pair(-std::abs(value(k)), k); });
  positions.resize(std::min(count, size));
  return positions;
}

std::string AtomSection(const Model& model, bool all) {
  constexpr int64_t kListedAtoms = 8;
  constexpr int64_t kListedEntries = 4;
  const Tensor& atoms = *model.MainFit().annex.Find(dictionary::kAtoms);
  const Tensor& usage = *model.MainFit().annex.Find(dictionary::kUsage);
  const int64_t count = atoms.shape[0];
  const int64_t features = atoms.shape[1];
  const int64_t shown = all ? count : std::min(count, kListedAtoms);
  TextTable table(">><");
  table.AddRow({"atom", "rows", "largest entries"});
  for (const int64_t k : Largest(count, shown, [&](int64_t atom) { return usage[atom]; })) {
    const auto entry = [&](int64_t j) { return atoms[k * features + j]; };
    std::vector<std::string> entries;
    for (const int64_t j : Largest(features, kListedEntries, entry))
      entries.push_back(fmt::format("{} {:+.2f}", model.encoding.FeatureName(j), entry(j)));
    table.AddRow({std::to_string(k + 1), fmt::format("{:.1f}%", 100 * usage[k]), Listed(entries)});
  }
  return fmt::format("Atoms{}\n{}", shown < count ? fmt::format(": the {} most used", shown) : "",
                     table.Render("  "));
}

class AtomsPresentation final : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    return fmt::format("{}, {}", Presentation::InWords(model),
                       Counted(model.MainFit().annex.Find(dictionary::kAtoms)->shape[0], "atom"));
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override {
    const Fit& fit = model.MainFit();
    return {fmt::format("Codes: {:.3g} atoms a row on average, with a relative duality gap of "
                        "{:.2g}\n",
                        Quantity(fit, dictionary::kNonZeros), Quantity(fit, dictionary::kCodeGap)),
            AtomSection(model, options.all)};
  }

  std::vector<std::string_view> Pictures(const Model& /*model*/) const override {
    return {"atoms", "learning", "reconstructions", "convergence"};
  }

  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override {
    const Annex& annex = model.MainFit().annex;
    if (kind == "atoms") {
      return DrawTiles(model, arguments, *annex.Find(dictionary::kAtoms), FeatureAxis::kLast,
                       "Atoms", "atom");
    }
    if (kind == "learning") {
      return DrawLearning(model, arguments,
                          {.scores = annex.Find(dictionary::kValidation), .measure = "objective"});
    }
    if (kind == "reconstructions") return DrawReconstructions(model, arguments);
    return Presentation::Draw(kind, model, arguments);
  }
};

}  // namespace

const Presentation& DictionaryPresentation() {
  static const AtomsPresentation kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
