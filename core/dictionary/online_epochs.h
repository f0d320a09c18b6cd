// Online dictionary learning, after Mairal, Bach, Ponce and Sapiro. Each mini-batch is coded, its
// moments take a share of the running ones, and the atoms move to suit those. The share falls to 0
// over the planned epochs. Atoms that no row uses are replaced by the rows that are fitted worst.
#pragma once

#include "core/dictionary/assessor.h"
#include "core/dictionary/plan.h"
#include "core/linalg/visit_order.h"

namespace nadir::dictionary {

class OnlineEpochs {
 public:
  // Keeps views of its first three arguments.
  OnlineEpochs(const Signals& signals, RowList training, const Plan& plan, MatrixOf<float> atoms,
               uint64_t seed);

  // Goes on after `epochs` of them. It does without a state that does not fit.
  void Resume(int64_t epochs, const SolverState& state);
  SolverState state() const;

  int64_t done() const { return epoch_; }
  int64_t planned() const { return plan_.epochs; }
  bool IsOver() const { return epoch_ >= plan_.epochs; }
  // One pass over the training rows. Returns their mean loss, each at the time of its visit.
  // Interruptible, after which the atoms are still of norm 1.
  double Run();
  // The mean loss of these rows.
  double Score(RowList rows);
  const MatrixOf<float>& atoms() const { return atoms_; }

 private:
  // The batch's share of the moments, when the share `progress` of all steps is done.
  double ShareOf(Index batch, double progress) const;
  void Learn(RowList batch, double share, CodeTotals& totals);
  void AddLosses(CodeTotals& totals) const;
  // Two atoms that do the work of one hold the run at a poor minimum. The lesser counts as idle.
  void RetireTwins();
  // With rows of the last chunk.
  void ReplaceIdleAtoms();

  const Signals& signals_;
  RowList training_;
  const Plan& plan_;
  MatrixOf<float> atoms_;
  BatchCoder<float> coder_;
  CodeMoments<float> moments_;
  float firmness_;           // With which a new atom is held.
  Vector idle_;              // For each atom, the rows since one used it.
  Vector excess_;            // For each row of a chunk, what an atom of its own would save.
  Eigen::VectorXf nearest_;  // Room for RetireTwins.
  VisitOrder order_;
  std::vector<int32_t> visits_;
  int64_t epoch_ = 0;
};

}  // namespace nadir::dictionary
