// The atoms that a solve starts from, as columns of norm 1.
#pragma once

#include "core/dictionary/plan.h"
#include "core/linalg/gemm.h"

namespace nadir::dictionary {

// Random rows among `training`, and random directions once those that lambda leaves a code run out.
MatrixOf<float> DrawAtoms(const Signals& signals, RowList training, const Plan& plan,
                          uint64_t seed);

// A checked model's atoms on the features of `encoding`, with 0 for those that are new.
MatrixOf<float> MovedAtoms(const Model& model, const Encoding& encoding);

}  // namespace nadir::dictionary
