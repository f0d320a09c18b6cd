// One two-class kernel problem, and what rounding does to its scores.
#pragma once

#include "core/kernel/panels.h"

namespace nadir::kernel {

// Keeps views of its first three arguments. Indices are positions in classes.rows.
struct Task {
  Task(const Features& features, const SvmSettings& settings, const Coding& coding,
       TwoClasses classes);

  Index size() const { return std::ssize(classes.rows); }
  bool IsRbf() const { return coding.kernel.kind == Kernel::kRbf; }
  std::unique_ptr<Panels<double>> Pack(IndexSpan positions) const;
  // C weights_i, for a lambda above 0.
  Vector Costs(double lambda) const;

  // Whether floats hold the kernel's values well enough for a search.
  bool SuitsSingle(double lambda) const;
  // For each row, the most by which K change can be wrong when computed in this precision.
  Vector ErrorBound(const Vector& change, bool is_single) const;
  // The error that rounding typically leaves in a support row's score.
  double Noise(const Vector& beta, bool is_single) const;

  const Features& features;
  const SvmSettings& settings;
  const Coding& coding;
  TwoClasses classes;
  Vector squares;  // As in the coding.
  Vector roots;    // sqrt(K_ii).
};

// The positions of the entries that are not zero.
Indices SupportOf(const Vector& beta);

}  // namespace nadir::kernel
