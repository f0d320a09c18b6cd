#include "core/dictionary/coder.h"

namespace nadir::dictionary {
namespace {

// An offer joins if it violates optimality by this share of the worst.
constexpr double kJoiningShare = 0.5;
// While atoms still join, the working set is solved to this share of the worst violation.
constexpr double kRoughShare = 0.3;
// A small lambda is reached in stages, from this share of the largest that leaves a code and by
// this factor. Otherwise the working set outgrows the rank of the atoms, where the lasso is slow.
constexpr double kFirstStage = 0.05;
constexpr double kNextStage = 0.3;
constexpr double kStageAccuracy = 0.3;

}  // namespace

template <class Real>
Coder<Real>::Coder(const Gram<Real>& gram)
    : gram_(gram),
      lasso_(gram.size(), /*keeps_room=*/true),
      target_(Reals::Zero(gram.stride())),
      product_(gram.stride()),
      outside_(gram.stride()) {}

template <class Real>
CodeFit Coder<Real>::Solve(const Real* correlations, double square, double lambda, double accuracy,
                           CodeEntry<Real>* code) {
  const Eigen::Map<const Reals> given(correlations, gram_.size());
  const Real unit = given.cwiseAbs().maxCoeff();
  if (!(unit > lambda)) return {.error = square, .loss = square / 2};
  target_.head(gram_.size()) = given * (1 / unit);
  product_.setZero();
  outside_.setOnes();
  lasso_.Clear();

  const Real least = 16 * std::numeric_limits<Real>::epsilon();
  const Real weight = std::max<Real>(lambda / unit, least);
  for (Real stage = kFirstStage; stage > 2 * weight; stage *= kNextStage)
    Descend(stage, kStageAccuracy * stage, code);
  Descend(weight, std::max<Real>(accuracy * weight, least), code);

  const std::span found(code, CopyNonZeros(code));
  const double area = static_cast<double>(unit) * unit;
  const CodeFit fit = Judge(found, square / area, lambda / unit);
  for (CodeEntry<Real>& entry : found) entry.value *= unit;
  return {fit.size, fit.error * area, fit.loss * area, fit.gap * area};
}

template <class Real>
void Coder<Real>::Descend(Real lambda, Real needed, CodeEntry<Real>* scratch) {
  Restart({scratch, static_cast<size_t>(CopyNonZeros(scratch))}, lambda);
  bool is_settled = false;  // On the working set.
  for (Index round = 0; round < 50 + gram_.size(); ++round) {
    const Real worst = FindOffers() - lambda;
    if (worst <= needed && is_settled) break;
    // A restart makes the lasso gather its matrix again, so a few zeros may stay.
    const std::span kept(scratch, CopyNonZeros(scratch));
    if (worst > needed && 4 * kept.size() < 3 * lasso_.members().size()) Restart(kept, lambda);
    const Real bar = lambda + std::max<Real>(needed, kJoiningShare * worst);
    for (Index group = 0; group < kGroups; ++group) {
      if (offered_slopes_[group] > bar)
        Join(static_cast<int32_t>(offered_atoms_[group]), 0, lambda);
    }
    const Real accuracy = std::max<Real>(needed, kRoughShare * worst);
    is_settled = accuracy == needed;
    if (lasso_.members().empty()) break;
    lasso_.Gather(gram_);
    const bool is_sound = lasso_.Solve(accuracy * accuracy);
    lasso_.Spread(gram_, product_.data());
    if (!is_sound) break;
  }
}

template <class Real>
Real Coder<Real>::FindOffers() {
  using Pack = simd::Pack<Real>;
  constexpr Index kLanes = simd::kLanes<Real>;
  for (Index first = 0; first < kGroups; first += kLanes) {
    Pack atoms = {};
    for (Index lane = 0; lane < kLanes; ++lane) atoms[lane] = static_cast<Real>(first + lane);
    Pack best_slopes = {};
    Pack best_atoms = {};
    for (Index k = first; k < gram_.stride(); k += kGroups, atoms += Real{kGroups}) {
      const Pack pull = simd::Load<Real>(&target_[k]) - simd::Load<Real>(&product_[k]);
      const Pack slopes = (pull < 0 ? -pull : pull) * simd::Load<Real>(&outside_[k]);
      best_atoms = slopes > best_slopes ? atoms : best_atoms;
      best_slopes = slopes > best_slopes ? slopes : best_slopes;
    }
    simd::Store(best_slopes, offered_slopes_ + first);
    simd::Store(best_atoms, offered_atoms_ + first);
  }
  return Eigen::Map<Eigen::Vector<Real, kGroups>>(offered_slopes_).maxCoeff();
}

template <class Real>
void Coder<Real>::Restart(std::span<const CodeEntry<Real>> code, Real lambda) {
  for (const int32_t atom : lasso_.members()) outside_[atom] = 1;
  lasso_.Clear();
  for (const auto& [atom, value] : code) Join(atom, value, lambda);
}

template <class Real>
void Coder<Real>::Join(int32_t atom, Real value, Real lambda) {
  lasso_.Add(atom, value, target_[atom], lambda);
  outside_[atom] = 0;
}

template <class Real>
int32_t Coder<Real>::CopyNonZeros(CodeEntry<Real>* code) const {
  int32_t size = 0;
  for (Index a = 0; a < std::ssize(lasso_.members()); ++a) {
    code[size] = {lasso_.members()[a], lasso_.coefficient(a)};
    size += lasso_.coefficient(a) != 0 ? 1 : 0;
  }
  return size;
}

// The dual point is s r, for the residual r and the largest s <= 1 with |s D r| <= lambda.
template <class Real>
CodeFit Coder<Real>::Judge(std::span<const CodeEntry<Real>> code, double square,
                           double lambda) const {
  double penalty = 0;
  double along_row = 0;       // z'D a.
  double along_residual = 0;  // z'D r.
  for (const auto& [atom, value] : code) {
    penalty += lambda * std::abs(value);
    along_row += static_cast<double>(value) * target_[atom];
    along_residual += static_cast<double>(value) * (target_[atom] - product_[atom]);
  }
  const double error = std::max(square - along_row - along_residual, 0.0);
  const double s = lambda / std::max<double>(lambda, (target_ - product_).cwiseAbs().maxCoeff());
  return {.size = static_cast<int32_t>(code.size()),
          .error = error,
          .loss = error / 2 + penalty,
          .gap = std::max((1 - s) * (1 - s) * error / 2 + penalty - s * along_residual, 0.0)};
}

template class Coder<float>;
template class Coder<double>;

}  // namespace nadir::dictionary
