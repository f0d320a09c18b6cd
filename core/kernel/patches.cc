#include "core/kernel/patches.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "core/linalg/lane_math.h"

namespace nadir::kernel {
namespace {

// Up to this gamma (|u|^2 + |v|^2), the expanded |u - v|^2 gives the kernel to about 1e-12.
constexpr double kSafeSquares = 4096;

// The same bits come out with target and source exchanged.
template <class Real>
void ApplyRbf(const Real* target_squares, const Real* source_squares, Index count, double unit,
              Real* values) {
  const auto scale = static_cast<Real>(unit * std::numbers::log2e);
  for (Index j = 0; j < count; ++j, values += kSide) {
    const Real square = source_squares[j];
#pragma GCC unroll 6
    for (Index i = 0; i < kSide; i += simd::kLanes<Real>) {
      const auto squares = simd::Load<Real>(target_squares + i) + square;
      simd::Store(simd::Exp2<Real>(scale * (2 * simd::Load<Real>(values + i) - squares)),
                  values + i);
    }
  }
}

// Where long rows are close, their expanded distance is all rounding: it is taken afresh.
void ApplyRbfToLongRows(const Panels<double>& targets, Index target, const Panels<double>& sources,
                        Index source, double* values) {
  const double gamma = targets.coding().kernel.gamma;
  const double* target_squares = targets.squares() + target * kSide;
  const double* source_squares = sources.squares() + source * kSide;
  for (Index j = 0; j < sources.Count(source); ++j) {
    double* line = values + j * kSide;
    for (Index i = 0; i < targets.Count(target); ++i) {
      const double squares = target_squares[i] + source_squares[j];
      double distance = squares - 2 * line[i];
      if (squares > kSafeSquares && !(distance > 40 + 1e-10 * squares)) {
        distance = gamma * SquaredDistance(targets.features(), targets.rows()[target * kSide + i],
                                           sources.features(), sources.rows()[source * kSide + j]);
      }
      line[i] = -distance;
    }
    for (Index i = 0; i < kSide; i += simd::kLanes<double>)
      simd::Store(simd::Exp2<double>(std::numbers::log2e * simd::Load<double>(line + i)), line + i);
  }
}

template <class Real>
void ApplyPolynomial(const Kernel& kernel, Index count, double unit, Real* values) {
  constexpr Index kLanes = simd::kLanes<Real>;
  constexpr Index kPacks = kSide / kLanes;
  const auto degree = static_cast<unsigned>(kernel.degree);
  const auto scale = static_cast<Real>(unit);
  const auto constant = static_cast<Real>(kernel.coef0);
  for (Index j = 0; j < count; ++j, values += kSide) {
    simd::Pack<Real> bases[kPacks], powers[kPacks];
    for (Index k = 0; k < kPacks; ++k)
      powers[k] = bases[k] = scale * simd::Load<Real>(values + k * kLanes) + constant;
    for (unsigned bit = std::bit_floor(degree) / 2; bit > 0; bit /= 2) {
      for (Index k = 0; k < kPacks; ++k) powers[k] *= powers[k];
      if ((degree & bit) == 0) continue;
      for (Index k = 0; k < kPacks; ++k) powers[k] *= bases[k];
    }
    for (Index k = 0; k < kPacks; ++k) simd::Store(powers[k], values + k * kLanes);
  }
}

// Whether each panel has a row that could take a pair past kSafeSquares.
template <class Real>
std::vector<bool> LongPanels(const Panels<Real>& rows) {
  std::vector<bool> is_long(rows.panels());
  if (std::is_same_v<Real, float> || rows.are_integers()) return is_long;
  for (Index i = 0; i < rows.size(); ++i) {
    if (rows.squares()[i] > kSafeSquares / 2) is_long[i / kSide] = true;
  }
  return is_long;
}

// The patches of the target panels before each panel, and then of all.
Indices PatchesBefore(Index targets, Index sources, Pairs pairs) {
  Indices before = {0};
  for (Index target = 0; target < targets; ++target)
    before.push_back(before.back() + pairs.For(target, sources));
  return before;
}

}  // namespace

template <class Real>
void ForEachPatch(const Panels<Real>& targets, const Panels<Real>& sources, Pairs pairs,
                  std::type_identity_t<absl::FunctionRef<void(const Patch<Real>&)>> visit) {
  const Kernel& kernel = targets.coding().kernel;
  const std::vector<bool> long_targets = LongPanels(targets);
  const std::vector<bool> long_sources = LongPanels(sources);
  const auto apply_kernel = [&](Index target, Index source, Real* values) {
    if (targets.coding().table) return;
    const Index count = sources.Count(source);
    if (kernel.kind == Kernel::kPolynomial)
      return ApplyPolynomial(kernel, count, targets.unit(), values);
    if constexpr (std::is_same_v<Real, double>) {
      if (long_targets[target] || long_sources[source])
        return ApplyRbfToLongRows(targets, target, sources, source, values);
    }
    ApplyRbf(targets.squares() + target * kSide, sources.squares() + source * kSide, count,
             targets.unit(), values);
  };

  const Indices before = PatchesBefore(targets.panels(), sources.panels(), pairs);
  const int parts = PartsFor(EntryCycles<Real>(targets.coding()) * before.back() * kSide * kSide);
  const auto cut = [&](int part) {
    return std::lower_bound(before.begin(), before.end(), before.back() * part / parts) -
           before.begin();
  };
  ForEachPart(parts, [&](int part) {
    const auto receive = [&](Index target, Index source, Real* values) {
      apply_kernel(target, source, values);
      visit({part, target * kSide, source * kSide, sources.Count(source), values});
    };
    targets.Multiply({cut(part), cut(part + 1)}, sources, pairs, receive);
  });
}

template void ForEachPatch(const Panels<float>&, const Panels<float>&, Pairs,
                           absl::FunctionRef<void(const Patch<float>&)>);
template void ForEachPatch(const Panels<double>&, const Panels<double>&, Pairs,
                           absl::FunctionRef<void(const Patch<double>&)>);

}  // namespace nadir::kernel
