#include "core/algorithms/toolbox.h"

#include <map>

#include "core/coordinate/coordinate_methods.h"
#include "core/gradient/gradient_methods.h"
#include "core/splitting/splitting_methods.h"
#include "core/stochastic/stochastic_methods.h"

namespace nadir {

std::unique_ptr<Algorithm> MakeFromToolbox(std::string_view name, const Forms& forms,
                                           const Start& start) {
  static const std::map<std::string_view, decltype(&MakeFista)> kMakers = {
      // Gradient.
      {"gradient", MakeSteepestDescent},
      {"heavy-ball", MakeHeavyBall},
      {"nesterov", MakeNesterov},
      {"conjugate-gradient", MakeConjugateGradient},
      {"ista", MakeIsta},
      {"fista", MakeFista},
      // Stochastic.
      {"sgd", MakeSgd},
      {"adam", MakeAdam},
      {"saga", MakeSaga},
      {"hogwild", MakeHogwild},
      {"dual-averaging", MakeDualAveraging},
      // Coordinate.
      {"coordinate", MakeCoordinate},
      {"async-coordinate", MakeAsyncCoordinate},
      {"kaczmarz", MakeKaczmarz},
      {"async-kaczmarz", MakeAsyncKaczmarz},
      // Higher order.
      {"newton-cg", MakeNewtonCg},
      {"gauss-newton", MakeGaussNewton},
      {"lbfgs", MakeLbfgs},
      // Splitting.
      {"augmented-lagrangian", MakeAugmentedLagrangian},
      {"admm", MakeAdmm},
      {"symmetric-admm", MakeSymmetricAdmm},
      {"alternating-linearization", MakeAlternatingLinearization},
      {"primal-dual", MakePrimalDual},
  };
  return kMakers.at(name)(forms, start);
}

}  // namespace nadir
