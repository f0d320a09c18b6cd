#include "core/kernel/scores.h"

#include "core/kernel/patches.h"

namespace nadir {
namespace {

using kernel::kSide;

// The rows are packed this many numbers at a time.
constexpr double kChunkEntries = 1 << 19;

// For each panel of support rows, the outputs that use any of them. Most pairs of classes do not.
std::vector<Indices> OutputsByPanel(const ConstBlockRef& coefficients) {
  std::vector<Indices> outputs(kernel::PanelsFor(coefficients.rows()));
  for (Index k = 0; k < coefficients.cols(); ++k) {
    for (Index j = 0; j < coefficients.rows(); ++j) {
      Indices& users = outputs[j / kSide];
      if (coefficients(j, k) != 0 && (users.empty() || users.back() != k)) users.push_back(k);
    }
  }
  return outputs;
}

// Brings together the support rows that serve the same outputs: those of one class, as a rule.
Indices OrderByUse(const ConstBlockRef& coefficients) {
  Indices order = Consecutive(coefficients.rows());
  for (Index k = coefficients.cols() - 1; k >= 0 && coefficients.cols() > 1; --k)
    std::stable_partition(order.begin(), order.end(),
                          [&](Index j) { return coefficients(j, k) != 0; });
  return order;
}

}  // namespace

Block KernelScores(const Kernel& kernel, const Features& support, const ConstBlockRef& coefficients,
                   const Features& rows) {
  Block scores = Block::Zero(rows.rows, coefficients.cols());
  if (support.rows == 0) return scores;
  const kernel::Coding coding = kernel::ChooseCoding(kernel, support, &rows);
  const auto sources = kernel::Panels<double>::Of(coding, support, OrderByUse(coefficients));
  Block ordered(coefficients.rows(), coefficients.cols());
  for (Index k = 0; k < ordered.cols(); ++k)
    ordered.col(k) = Gather(coefficients.col(k), sources->rows());
  const std::vector<Indices> outputs = OutputsByPanel(ordered);

  const double row_entries = coding.mean_depth + static_cast<double>(scores.cols());
  const Index chunk = kSide * std::max<Index>(kChunkEntries / kSide / (row_entries + 1), 8);
  const double work = kernel::EntryCycles<double>(coding) * rows.rows * support.rows;
  ForEachRange(rows.rows, work, [&](Range range) {
    for (Index first = range.begin; first < range.end; first += chunk) {
      const Index count = std::min(chunk, range.end - first);
      const auto targets = kernel::Panels<double>::Of(coding, rows, Consecutive(count, first));
      // A panel's sums for all outputs lie together.
      Block sums = Block::Zero(kSide * scores.cols(), targets->panels());
      ForEachPatch(*targets, *sources, {}, [&](const kernel::Patch<double>& patch) {
        for (const Index k : outputs[patch.source / kSide])
          patch.AddTo(&ordered(patch.source, k), &sums(k * kSide, patch.target / kSide));
      });
      for (Index k = 0; k < scores.cols(); ++k) {
        for (Index i = 0; i < count; ++i)
          scores(first + i, k) = sums(k * kSide + i % kSide, i / kSide);
      }
    }
  });
  return scores;
}

}  // namespace nadir
