// The catalogue's algorithms.
#include "core/types/catalogue.h"

namespace nadir {

std::span<const AlgorithmInfo> Algorithms() {
  using enum Form;
  using enum Demand;
  // clang-format off
  static const std::vector<AlgorithmInfo> kAlgorithms = {
      // Specialised.
      {"working-set", "Newton steps on the columns that matter, checked against all in batches",
       {kSmoothLoss}},
      {"direct", "A matrix factorisation, refined to full accuracy",
       {kQuadratic, kLinearSystem}, kDifferentiable},
      {"lanczos", "One Krylov space for a whole ridge path, with a factorisation if that is slow",
       {kQuadratic}, kDifferentiable},
      {"alternating-least-squares", "Over-relaxed ridge regressions on factors that find their rank",
       {kFactors}},
      {"homotopy", "Lasso solves that close in on the lambda that meets the constraint",
       {kSparseRecovery}},
      {"subspace-admm", "ADMM that tracks the leading singular vectors, one step at a time",
       {kLowRankAndSparse, kEntryBounds}},
      {"fused-sweep", "Primal-dual updates of an image, up to 15 in each pass over it",
       {kDenoising}},
      {"cosine-admm", "ADMM on an image's gradient, by cosine transforms; up to 15 updates a step",
       {kDeblurring}},
      {"interior-point", "An interior-point method on the rows near the fit, found by smoothing",
       {kPiecewiseLoss}},
      {"dual-coordinate", "Coordinate descent on the dual, over the rows near the margin",
       {kMargins}},
      {"primal-newton", "The method of multipliers, with Newton steps on the rows near the margin",
       {kMargins}},
      {"coordinate-newton", "dual-coordinate, and then primal-newton if that would finish sooner",
       {kMargins}},
      {"primal-coordinate", "Newton steps by coordinate descent, over the rows near the margin",
       {kSparseMargins}},
      {"smo", "Sequential minimal optimisation on working sets of the dual, with shrinking",
       {kKernelDual}},
      {"block-descent", "Exact steps on one row and column of the covariance after another",
       {kPrecision}},
      {"online-dictionary", "Codes a mini-batch, then moves the atoms to suit the recent codes",
       {kAtomsAndCodes}, kNothing, {"epochs", "batch"}},

      // Gradient.
      {"gradient", "Steepest descent, with the step 2/(mu + L) or a line search",
       {kSmooth}, kDifferentiable, {"step", "lipschitz", "convexity"},
       {"constant", "exact", "backtracking"}},
      {"heavy-ball", "Gradient steps with Polyak's momentum",
       {kSmooth}, kDifferentiable, {"step", "momentum", "lipschitz", "convexity"}},
      {"nesterov", "Nesterov's accelerated gradient, for strongly or weakly convex objectives",
       {kSmooth}, kDifferentiable, {"step", "lipschitz", "convexity", "no_restart"}},
      {"conjugate-gradient", "Conjugate gradients", {kQuadratic, kLinearSystem}, kDifferentiable},
      {"ista", "Proximal gradient", {kProximal}, kNothing, {"step", "lipschitz"},
       {"backtracking", "constant"}},
      {"fista", "Accelerated proximal gradient, with restarts", {kProximal}, kNothing,
       {"step", "lipschitz", "no_restart"}, {"backtracking", "constant"}},

      // Stochastic.
      {"sgd", "Stochastic gradient descent, with averaged iterates", {kFiniteSum}, kConvex,
       {"step", "convexity", "momentum", "epochs", "batch", "averaging", "order"},
       {"decay", "inverse", "constant"}, 1000},
      {"adam", "Mini-batch steps, scaled by each variable's recent gradients", {kFiniteSum}, kConvex,
       {"step", "momentum", "epochs", "batch", "averaging", "order"}, {"decay", "constant"}, 1000},
      {"saga", "Stochastic steps that remember each row's gradient, and so converge linearly",
       {kSmoothFiniteSum}, kConvex, {"step", "epochs", "order"}, {}, 10'000},
      {"hogwild", "Stochastic gradient descent on several threads, without locks",
       {kFiniteSum}, kConvex, {"step", "convexity", "epochs", "batch", "averaging", "order"},
       {"decay", "inverse", "constant"}, 1000},
      {"dual-averaging", "Minimises the sum of all stochastic gradients so far, for exact zeros",
       {kFiniteSum}, kConvex, {"step", "epochs", "batch", "averaging", "order"},
       {"decay", "constant"}, 1000},

      // Coordinate.
      {"coordinate", "Coordinate descent: cyclic, shuffled, random or by blocks",
       {kCoordinates}, kNothing, {"order", "block_size"}},
      {"async-coordinate", "Coordinate descent on several threads without locks, for sparse data",
       {kCoordinates}, kNothing, {"order"}},
      {"kaczmarz", "Projections onto one equation after another",
       {kLinearSystem}, kNothing, {"order"}},
      {"async-kaczmarz", "Kaczmarz's method on several threads without locks, for sparse data",
       {kLinearSystem}, kNothing, {"order"}},

      // Higher order.
      {"newton", "Newton's method with a line search", {kSmoothLoss}, kDifferentiable},
      {"newton-cg", "Newton's method, with steps by conjugate gradients",
       {kSmooth}, kDifferentiable},
      {"gauss-newton", "Newton steps with J'J for the Hessian of a sum of squares",
       {kResiduals}, kDifferentiable},
      {"lbfgs", "Limited-memory quasi-Newton", {kSmooth}, kDifferentiable, {"history"}},
      {"prox-newton", "Proximal Newton with a line search", {kSmoothLoss}},

      // Splitting.
      {"augmented-lagrangian", "The method of multipliers, with a growing penalty",
       {kEquality}, kConvex, {"rho", "fixed_rho"}, {}, 5'000},
      {"admm", "Alternating directions, with an adaptive penalty and cached factorisations",
       {kSplit}, kConvex, {"rho", "fixed_rho", "relaxation"}},
      {"symmetric-admm", "ADMM that updates the multiplier after each of its two blocks",
       {kSplit}, kConvex, {"rho", "fixed_rho", "relaxation"}},
      {"alternating-linearization", "Linearises each part in turn, and skips a step that fails",
       {kSmoothSplit}, kConvex, {"rho", "fixed_rho"}},
      {"primal-dual", "Chambolle and Pock's method, with restarts and balanced steps",
       {kSaddle}, kConvex, {"step", "rho", "fixed_rho", "relaxation"}},
  };
  // clang-format on
  return kAlgorithms;
}

const AlgorithmInfo* FindAlgorithm(std::string_view name) {
  for (const AlgorithmInfo& algorithm : Algorithms()) {
    if (algorithm.name == name) return &algorithm;
  }
  return nullptr;
}

}  // namespace nadir
