// Dealing the rows of a dataset into folds.
#include <algorithm>
#include <array>
#include <queue>
#include <random>
#include <utility>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// Sets of rows that stay together, numbered from 0. A row of weight 0 is in set -1.
struct RowSets {
  int64_t count = 0;
  std::vector<int32_t> of_row;
};

RowSets SingleRows(std::span<const double> weights) {
  RowSets sets;
  sets.of_row.reserve(weights.size());
  for (const double weight : weights) sets.of_row.push_back(weight > 0 ? sets.count++ : -1);
  return sets;
}

// A set for each value of the column, in sorted order, so that the order of the rows is no matter.
RowSets RowsByValue(const Dataset& dataset, std::string_view name,
                    std::span<const double> weights) {
  Dataset scratch;
  const Text text = AsText(FindColumn(dataset, name, scratch).value(), scratch);
  RowSets sets;
  std::vector<int32_t> of_code(text.levels.size());
  for (const int32_t code : SortedLevels(text, LevelWeights(text, weights))) {
    of_code[code] = static_cast<int32_t>(sets.count++);
  }
  sets.of_row.reserve(weights.size());
  for (size_t row = 0; row < weights.size(); ++row) {
    sets.of_row.push_back(weights[row] > 0 ? of_code[text.codes[row]] : -1);
  }
  return sets;
}

// Regression has one class.
int32_t ClassOf(const Observations& observations, size_t row) {
  return observations.labels.empty() ? 0 : static_cast<int32_t>(observations.response[row]);
}

std::vector<int64_t> RowsOfEachClass(const Observations& observations) {
  std::vector<int64_t> counts(std::max<size_t>(observations.labels.size(), 1));
  for (size_t row = 0; row < observations.weights.size(); ++row) {
    if (observations.weights[row] > 0) ++counts[ClassOf(observations, row)];
  }
  return counts;
}

struct RowSet {
  int32_t number = 0;
  int32_t rows = 0;
  int32_t stratum = 0;  // The rarest class among its rows.
};

// Rare strata first and, within one, large sets first; otherwise in random order.
std::vector<RowSet> DealingOrder(const RowSets& sets, const Observations& observations,
                                 int64_t seed) {
  const std::vector<int64_t> class_rows = RowsOfEachClass(observations);
  const auto rarity = [&](int32_t stratum) { return std::pair(class_rows[stratum], stratum); };
  std::vector<RowSet> order(sets.count);
  for (size_t row = 0; row < sets.of_row.size(); ++row) {
    if (sets.of_row[row] < 0) continue;
    RowSet& set = order[sets.of_row[row]];
    set.number = sets.of_row[row];
    const int32_t own = ClassOf(observations, row);
    if (set.rows++ == 0 || rarity(own) < rarity(set.stratum)) set.stratum = own;
  }
  // std::shuffle differs between libraries, and a seed must give the same folds everywhere.
  std::mt19937_64 random(seed);
  for (size_t k = order.size(); k > 1; --k) std::swap(order[k - 1], order[random() % k]);
  std::stable_sort(order.begin(), order.end(), [&](const RowSet& a, const RowSet& b) {
    return a.stratum == b.stratum ? a.rows > b.rows : rarity(a.stratum) < rarity(b.stratum);
  });
  return order;
}

// Each set goes to the fold with the fewest rows of its stratum and, of those, the fewest in all.
std::vector<int32_t> Deal(const RowSets& sets, std::span<const RowSet> order, int64_t folds) {
  using Load = std::array<int64_t, 3>;  // Rows of the stratum, rows in all, the fold.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  std::vector<int64_t> fold_rows(folds);
  std::vector<int32_t> of_set(sets.count);
  int32_t stratum = -1;
  for (const RowSet& set : order) {
    if (std::exchange(stratum, set.stratum) != set.stratum) {
      lightest = {};
      for (int64_t fold = 0; fold < folds; ++fold) lightest.push({0, fold_rows[fold], fold});
    }
    const auto [stratum_rows, rows, fold] = lightest.top();
    lightest.pop();
    of_set[set.number] = static_cast<int32_t>(fold);
    fold_rows[fold] = rows + set.rows;
    lightest.push({stratum_rows + set.rows, fold_rows[fold], fold});
  }
  std::vector<int32_t> of_row = sets.of_row;
  for (int32_t& entry : of_row) entry = entry < 0 ? -1 : of_set[entry];
  return of_row;
}

absl::StatusOr<Folds> DealtFolds(const Spec& spec, const Dataset& dataset,
                                 const Observations& observations) {
  const auto& group = spec.tuning.cv_group;
  const int64_t count = *spec.tuning.cv;
  const RowSets sets =
      group ? RowsByValue(dataset, *group, observations.weights) : SingleRows(observations.weights);
  if (sets.count < count) {
    return OptionError(
        "cv", fmt::format("{} folds are too many for {}; {}", count,
                          Counted(sets.count, group ? "group" : "row"),
                          sets.count > 1 ? fmt::format("use at most {}", sets.count)
                                         : fmt::format("give --{} V instead", TunedName(spec))));
  }
  const int64_t seed = spec.solver.seed.value_or(0);
  return Folds{count, Deal(sets, DealingOrder(sets, observations, seed), count)};
}

absl::StatusOr<Folds> GivenFolds(const Spec& spec, const Dataset& dataset,
                                 const Observations& observations) {
  const std::string& name = *spec.tuning.cv_folds;
  RowSets sets = RowsByValue(dataset, name, observations.weights);
  const NumberRule& rule = FindOption("cv")->rule;
  if (!rule.accepts(static_cast<double>(sets.count))) {
    return OptionError("cv_folds",
                       fmt::format("column {} gives {}, and the number must be {}", Quoted(name),
                                   Counted(sets.count, "fold"), rule.description));
  }
  if (spec.tuning.cv.value_or(sets.count) != sets.count) {
    return OptionError("cv", fmt::format("column {} gives {} folds, not {}; leave out --cv",
                                         Quoted(name), sets.count, *spec.tuning.cv));
  }
  return Folds{sets.count, std::move(sets.of_row)};
}

// Every class must be in every training set and, for the AUC, in every fold.
absl::Status CheckClassSpread(const Spec& spec, const Observations& observations, Folds& folds) {
  const std::vector<std::string>& labels = observations.labels;
  if (labels.empty()) return absl::OkStatus();
  std::vector<bool> present(labels.size() * folds.count);
  for (size_t row = 0; row < folds.of_row.size(); ++row) {
    if (folds.of_row[row] < 0) continue;
    present[ClassOf(observations, row) * folds.count + folds.of_row[row]] = true;
  }
  const std::vector<int64_t> class_rows = RowsOfEachClass(observations);
  std::vector<std::string> scarce;
  for (int64_t k = 0; k < std::ssize(labels); ++k) {
    const auto first = present.begin() + k * folds.count;
    const int64_t spread = std::count(first, first + folds.count, true);
    if (spread == folds.count) continue;
    scarce.push_back(fmt::format("{} ({})", Quoted(labels[k]), Counted(class_rows[k], "row")));
    if (spread == 1) {
      return OptionError(
          spec.tuning.cv_folds ? "cv_folds" : "cv",
          fmt::format("the class {} lies in a single fold, so training without that fold would "
                      "never see it; merge the class with another, or give --{} V instead",
                      scarce.back(), TunedName(spec)));
    }
    if (spec.tuning.cv_measure == "auc") {
      return OptionError("cv_measure",
                         fmt::format("auc needs both classes in every fold, but {} is in {} of {}; "
                                     "use fewer folds, or another measure",
                                     scarce.back(), spread, folds.count));
    }
  }
  if (!scarce.empty()) {
    folds.notes.push_back(
        fmt::format("some of the {} folds hold no row of {}", folds.count, Listed(scarce)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Folds> AssignFolds(const Spec& spec, const Dataset& dataset,
                                  const Observations& observations) {
  if (!spec.tuning.cv && !spec.tuning.cv_folds) return Folds{};
  NADIR_ASSIGN_OR_RETURN(Folds folds, spec.tuning.cv_folds
                                          ? GivenFolds(spec, dataset, observations)
                                          : DealtFolds(spec, dataset, observations));
  NADIR_RETURN_IF_ERROR(CheckClassSpread(spec, observations, folds));
  return folds;
}

}  // namespace nadir
