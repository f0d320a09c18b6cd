// What each family of problems does for Solve, Validate and Verify.
#pragma once

#include "core/linear/linear_model.h"
#include "core/recovery/recovery.h"
#include "core/types/catalogue.h"

namespace nadir {

struct FamilyFunctions {
  decltype(&ValidateLinearModel) validate;
  decltype(&SolveLinearModel) solve;
  decltype(&CertifyLinearModel) certify;
};

// `spec` must have passed CheckSpec.
inline FamilyFunctions FunctionsFor(const Spec& spec) {
  if (FindProblem(spec.problem)->family == Family::kRecovery) {
    return {ValidateRecovery, SolveRecovery, CertifyRecovery};
  }
  return {ValidateLinearModel, SolveLinearModel, CertifyLinearModel};
}

}  // namespace nadir
