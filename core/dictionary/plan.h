// The settings of a solve, with a default for each that is left out.
#pragma once

#include "core/dictionary/signals.h"
#include "core/types/model.h"

namespace nadir::dictionary {

inline constexpr Index kMostCells = Index{1} << 27;  // Atoms times features.

struct Plan {
  Index atoms = 0;
  double lambda = 0;
  Index batch = 0;
  int64_t epochs = 0;  // Of mini-batch steps.
  double validation = 0;
  double typical_norm = 0;
  bool is_warm = false;

  // `warm_start` is a checked dictionary, or null.
  static absl::StatusOr<Plan> Make(const Spec& spec, const Signals& signals,
                                   const Model* warm_start);
  // The spec with these settings. One that asks for a tolerance and no epochs keeps none.
  Spec FillIn(Spec spec) const;
};

Index DefaultAtoms(double rows, double features);

}  // namespace nadir::dictionary
