// Algorithms for a squared loss with no penalty or an L2 one, and no bounds. All keep a view of
// their form.
#pragma once

#include <absl/status/status.h>

#include <memory>

#include "core/algorithms/algorithm.h"
#include "core/forms/composite.h"

namespace nadir {

// The name of the fastest algorithm at `lambda`, or for a path down from it.
std::string_view FastestQuadraticAlgorithm(const Composite& form, double lambda, bool is_path);

// Refuses a spec that names "direct" for data too large to factor.
absl::Status CheckDirectFits(const Spec& spec, const Composite& form);

// The part of a point that conjugate gradients found: its matrix's NullProbeIfQuick.
inline constexpr const char* kNullProbePart = "null probe";

// At lambda 0, by a factorisation. With no more columns than rows, it leaves the dependent ones at
// exactly 0; with more, it gives the solution of least norm. Without `forms_gram`, it first tries
// for that solution by conjugate gradients where they may be quick.
std::unique_ptr<Algorithm> MakeLeastSquares(const Composite& form, Start start, bool forms_gram);

// At any lambdas. With `forms_gram` it starts from the Gram matrix of the data's shorter side.
// Otherwise it takes Lanczos steps on the data, and forms that matrix only if they prove slow.
std::unique_ptr<Algorithm> MakeRidge(const Composite& form, Start start, bool forms_gram);

}  // namespace nadir
