// Lets other machines solve some folds of a cross-validation.
//
// The solve never waits for them. It takes the folds that nobody else has, and then those that
// others are still at, and leaves a fold as soon as its result is delivered. So a helper that is
// slow or lost costs no more than having none.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "core/types/model.h"

namespace nadir {

// A solve of one fold alone. Its model is of use to FoldNumbers only.
struct FoldTask {
  int64_t fold = 0;
  std::vector<double> lambdas;
};

// A finished fold's measures, its weight, and 1 if every fit converged: from the state of a task's
// model or of a checkpoint. Empty if it is not there.
std::vector<double> FoldNumbers(const SolverState& state, int64_t fold);
void SetFoldNumbers(SolverState& state, int64_t fold, std::vector<double> numbers);

// Safe to use from many threads.
class FoldBoard {
 public:
  static constexpr size_t kMostWanted = 256;

  // What a FoldTask needs to get the result that the solve itself would.
  struct Offer {
    Spec spec;
    std::vector<double> lambdas;
    double path_seconds = 0;   // What the solve took before its folds.
    std::set<int64_t> wanted;  // Others should begin with the last.
  };

  // --- For the solve's caller.

  // Nothing unless it has changed since the last call.
  std::optional<Offer> NewOffer();
  // The folds that others are at.
  void SetBusy(std::set<int64_t> folds);
  // Numbers that are not wanted, or not of the right size, are ignored.
  void Deliver(int64_t fold, std::vector<double> numbers);

  // --- For the solve. `offer.wanted` holds all the folds that it lacks.

  void Open(Offer offer);
  // Gives each fold once.
  std::optional<int64_t> Take();
  // Empty until it is delivered.
  std::vector<double> Delivered(int64_t fold) const;

 private:
  mutable std::mutex mutex_;  // Guards the rest.
  Offer offer_;
  bool changed_ = false;
  std::set<int64_t> untaken_;
  std::set<int64_t> busy_;
  std::map<int64_t, std::vector<double>> delivered_;
};

}  // namespace nadir
