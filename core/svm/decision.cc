#include "core/svm/decision.h"

#include <algorithm>

#include "core/kernel/scores.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/parallel.h"

namespace nadir::svm {
namespace {

// The most scores of two-class models that are held at once.
constexpr Index kMostScores = 1 << 22;

// Support vectors that take part in the same models: all of them, or one class's.
struct Group {
  Indices duels;
  Features vectors;
  Block coefficients;  // vectors x duels.
};

// `label` is a class, or -1 for all.
Group GroupOf(int32_t label, std::span<const Duel> duels, const Fit& fit, const Support& support) {
  Group group;
  for (Index d = 0; d < std::ssize(duels); ++d) {
    if (label < 0 || duels[d].negative == label || duels[d].positive == label)
      group.duels.push_back(d);
  }
  const auto for_each_term = [&](auto visit) {
    for (Index k = 0; k < std::ssize(group.duels); ++k) {
      const Duel duel = duels[group.duels[k]];
      const DualTerms terms = TermsOf(fit, group.duels[k]);
      for (size_t s = 0; s < terms.rows.size(); ++s) {
        const double value = terms.coefficients[s];
        if (label < 0 || label == (value > 0 ? duel.positive : duel.negative))
          visit(support.Find(terms.rows[s]), k, value);
      }
    }
  };
  Indices members;
  for_each_term(
      [&](Index position, Index /*k*/, double /*value*/) { members.push_back(position); });
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  group.coefficients.setZero(std::ssize(members), std::ssize(group.duels));
  for_each_term([&](Index position, Index k, double value) {
    group.coefficients(std::ranges::lower_bound(members, position) - members.begin(), k) = value;
  });
  group.vectors =
      members.size() == support.rows.size() ? support.vectors : PickRows(support.vectors, members);
  return group;
}

std::vector<double> LinearDecisions(const Spec& spec, const Training& training, const Fit& fit,
                                    IndexSpan rows) {
  const Features& features = training.features;
  const Index count = std::ssize(rows);
  const double work = static_cast<double>(Size(EntriesOf(features))) / features.rows * count;
  Tally tally(training.duels, count);
  std::vector<double> scores(count);
  for (Index d = 0; d < training.duels.size(); ++d) {
    CheckInterrupt();
    const Vector w = PointOf(spec, training, fit, d).Dense(features.columns + 1);
    ForEachRange(count, work, [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k) {
        double sum = w[features.columns];
        ForEachInRow(features, rows[k], [&](Index j, double value) { sum += w[j] * value; });
        scores[k] = sum;
      }
    });
    tally.Add(d, scores);
  }
  return std::move(tally).Finish();
}

}  // namespace

Tally::Tally(const Duels& duels, Index rows)
    : duels_(duels), rows_(rows), scores_(rows * (duels.classes() > 2 ? duels.classes() : 1)) {}

void Tally::Add(Index duel, std::span<const double> scores, Index first_row) {
  const Duel pair = duels_[duel];
  for (Index k = 0; k < std::ssize(scores); ++k) {
    double* row = &scores_[first_row + k];
    if (!std::isfinite(scores[k])) {
      row[0] = NAN;
    } else if (duels_.is_pairwise()) {
      ++row[rows_ * (scores[k] > 0 ? pair.positive : pair.negative)];
    } else {
      row[rows_ * duel] += scores[k];
    }
  }
}

Index Support::Find(double row) const {
  const auto found = std::ranges::lower_bound(rows, row);
  return found != rows.end() && *found == row ? found - rows.begin() : -1;
}

std::vector<double> KernelDecisions(const Spec& spec, const Duels& duels, const Fit& fit,
                                    const Support& support, const Features& rows) {
  const Kernel kernel = SettingsOf(spec, Setting::Of(fit).gamma).kernel;
  std::vector<Duel> all(duels.size());
  for (Index d = 0; d < duels.size(); ++d) all[d] = duels[d];
  std::vector<Group> groups(duels.is_pairwise() ? duels.classes() : 1);
  for (int32_t label = 0; label < std::ssize(groups); ++label)
    groups[label] = GroupOf(duels.is_pairwise() ? label : -1, all, fit, support);
  Tally tally(duels, rows.rows);
  const Index at_once = std::max<Index>(kMostScores / duels.size(), 32);
  for (Index first = 0; first < rows.rows; first += at_once) {
    const Index count = std::min(at_once, rows.rows - first);
    const Features some = count == rows.rows ? rows : PickRows(rows, Consecutive(count, first));
    Block scores = AsVector(fit.intercept).transpose().replicate(count, 1);
    for (const Group& group : groups) {
      if (group.vectors.rows == 0) continue;
      const Block part = KernelScores(kernel, group.vectors, group.coefficients, some);
      for (Index k = 0; k < part.cols(); ++k) scores.col(group.duels[k]) += part.col(k);
    }
    for (Index d = 0; d < duels.size(); ++d)
      tally.Add(d, {scores.col(d).data(), static_cast<size_t>(count)}, first);
  }
  return std::move(tally).Finish();
}

Support SupportFrom(const Training& training, std::vector<double> rows) {
  return {PickRows(training.features, Indices(rows.begin(), rows.end())), std::move(rows)};
}

std::vector<double> Decisions(const Spec& spec, const Training& training, const Fit& fit,
                              IndexSpan rows) {
  if (!HasKernel(spec)) return LinearDecisions(spec, training, fit, rows);
  return KernelDecisions(spec, training.duels, fit, SupportFrom(training, SupportOf({&fit, 1})),
                         PickRows(training.features, rows));
}

std::vector<int32_t> SettledClasses(const Training& training, std::span<const Vector> scores) {
  const Duels& duels = training.duels;
  std::vector<int32_t> classes(training.features.rows, -1);
  if (std::ranges::any_of(scores, [](const Vector& own) { return own.size() == 0; }))
    return classes;
  if (!duels.is_pairwise()) {
    for (Index k = 0; k < std::ssize(training.rows); ++k) {
      int32_t best = duels.size() == 1 && scores[0][k] > 0;
      for (int32_t d = 1; d < duels.size(); ++d) best = scores[d][k] > scores[best][k] ? d : best;
      classes[training.rows[k]] = best;
    }
    return classes;
  }
  // A row's own class has more votes than any other if it wins all its duels.
  for (const Index i : training.rows) classes[i] = static_cast<int32_t>(training.classes[i]);
  for (Index d = 0; d < duels.size(); ++d) {
    const Duel duel = duels[d];
    const Indices rows = training.RowsOf(duel);
    for (Index k = 0; k < std::ssize(rows); ++k) {
      if ((scores[d][k] > 0) != (training.Sign(duel, rows[k]) > 0)) classes[rows[k]] = -1;
    }
  }
  return classes;
}

}  // namespace nadir::svm
