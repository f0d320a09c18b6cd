// The code of one row: the z that minimises |a - D'z|^2 / 2 + lambda |z|_1, from D a and D D'.
//
// The core's Gram lasso solves it on a working set, which gains the atoms that violate optimality
// most and loses those that end at 0.
#pragma once

#include "core/quadratic/column_lasso.h"

namespace nadir::dictionary {

template <class Real>
using Gram = Square<Real>;

template <class Real>
struct CodeEntry {
  int32_t atom;
  Real value;
};

// How well a code fits its row.
struct CodeFit {
  int32_t size = 0;  // Its non-zeros.
  double error = 0;  // |a - D'z|^2.
  double loss = 0;   // The minimand.
  double gap = 0;    // The loss less a proven lower bound.
};

template <class Real>
class alignas(64) Coder {
 public:
  // Keeps a view of D D', whose padding is 0.
  explicit Coder(const Gram<Real>& gram);

  // From D a and |a|^2. No slope ends above `accuracy` lambda, unless rounding keeps it there.
  // `code` has room for all atoms. Interruptible.
  CodeFit Solve(const Real* correlations, double square, double lambda, double accuracy,
                CodeEntry<Real>* code);

 private:
  using Reals = Eigen::VectorX<Real>;
  // Atoms fall into this many groups, each of which offers one in a round.
  static constexpr Index kGroups = 16;

  // From the present code, until no slope is above `needed`.
  void Descend(Real lambda, Real needed, CodeEntry<Real>* scratch);
  // Finds each group's atom of the steepest slope outside the working set, and returns the
  // steepest.
  Real FindOffers();
  // Makes the atoms of `code` the working set.
  void Restart(std::span<const CodeEntry<Real>> code, Real lambda);
  void Join(int32_t atom, Real value, Real lambda);
  int32_t CopyNonZeros(CodeEntry<Real>* code) const;
  // Of the code, in the units of `target_`.
  CodeFit Judge(std::span<const CodeEntry<Real>> code, double square, double lambda) const;

  const Gram<Real>& gram_;
  ColumnLasso<Real> lasso_;
  Reals target_;   // D a over its largest entry.
  Reals product_;  // D D' z.
  Reals outside_;  // 0 in the working set, else 1.
  Real offered_slopes_[kGroups] = {};
  Real offered_atoms_[kGroups] = {};
};

}  // namespace nadir::dictionary
