// A worker's part in spreading folds: the messages of one assignment, in the solver's terms.
#pragma once

#include "core/api/fold_board.h"
#include "core/api/solve.h"
#include "proto/translate.h"
#include "server/workers/messages.pb.h"

namespace nadir {

// Safe to use from many threads.
class FoldDesk {
 public:
  explicit FoldDesk(const workers::Assignment& assignment) {
    const records::Fold& fold = assignment.fold();
    if (assignment.has_fold()) {
      task_ = {fold.number(), {fold.lambdas().begin(), fold.lambdas().end()}};
    } else if (assignment.has_spread_seconds()) {
      least_seconds_ = assignment.spread_seconds();
    }
  }

  void AddTo(SolveHooks& hooks) {
    if (task_) hooks.fold_task = &*task_;
    if (least_seconds_) hooks.fold_board = &board_;
  }

  void Receive(const workers::FoldNews& news) {
    for (const auto& [fold, result] : news.results()) {
      board_.Deliver(fold, {result.numbers().begin(), result.numbers().end()});
    }
    board_.SetBusy({news.busy().begin(), news.busy().end()});
  }

  void AddTo(workers::Report& report) {
    const std::optional<FoldBoard::Offer> offer = board_.NewOffer();
    if (!offer || offer->path_seconds < least_seconds_) return;
    workers::FoldOffer& message = *report.mutable_folds();
    *message.mutable_spec() = ToProto(offer->spec);
    message.mutable_lambdas()->Assign(offer->lambdas.begin(), offer->lambdas.end());
    message.mutable_wanted()->Add(offer->wanted.begin(), offer->wanted.end());
  }

 private:
  std::optional<FoldTask> task_;
  std::optional<double> least_seconds_;
  FoldBoard board_;
};

}  // namespace nadir
