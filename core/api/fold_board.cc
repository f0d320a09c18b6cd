#include "core/api/fold_board.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace nadir {
namespace {

std::string StateName(int64_t fold) { return fmt::format("checkpoint.fold.{}", fold); }

}  // namespace

std::vector<double> FoldNumbers(const SolverState& state, int64_t fold) {
  const auto found = state.find(StateName(fold));
  return found == state.end() ? std::vector<double>() : found->second;
}

void SetFoldNumbers(SolverState& state, int64_t fold, std::vector<double> numbers) {
  state[StateName(fold)] = std::move(numbers);
}

std::optional<FoldBoard::Offer> FoldBoard::NewOffer() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(changed_, false)) return std::nullopt;
  return offer_;
}

void FoldBoard::SetBusy(std::set<int64_t> folds) {
  const std::scoped_lock lock(mutex_);
  busy_ = std::move(folds);
}

void FoldBoard::Deliver(int64_t fold, std::vector<double> numbers) {
  const std::scoped_lock lock(mutex_);
  if (numbers.size() != offer_.lambdas.size() + 2 || offer_.wanted.erase(fold) == 0) return;
  delivered_[fold] = std::move(numbers);
  changed_ = true;
}

void FoldBoard::Open(Offer offer) {
  const std::scoped_lock lock(mutex_);
  untaken_ = offer.wanted;
  while (offer.wanted.size() > kMostWanted) offer.wanted.erase(offer.wanted.begin());
  offer_ = std::move(offer);
  delivered_.clear();
  changed_ = true;
}

// Delivered folds come first, so that they show in the progress and in checkpoints.
std::optional<int64_t> FoldBoard::Take() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [fold, numbers] : delivered_) {
    if (untaken_.erase(fold) > 0) return fold;
  }
  if (untaken_.empty()) return std::nullopt;
  const auto free = std::find_if(untaken_.begin(), untaken_.end(),
                                 [&](int64_t fold) { return !busy_.contains(fold); });
  if (free == untaken_.end()) return untaken_.extract(untaken_.begin()).value();
  changed_ |= offer_.wanted.erase(*free) > 0;
  return untaken_.extract(free).value();
}

std::vector<double> FoldBoard::Delivered(int64_t fold) const {
  const std::scoped_lock lock(mutex_);
  const auto found = delivered_.find(fold);
  return found == delivered_.end() ? std::vector<double>() : found->second;
}

}  // namespace nadir
