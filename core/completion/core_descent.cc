#include "core/completion/core_descent.h"

#include "core/completion/passes.h"
#include "core/linalg/cholesky.h"
#include "core/spectral/norm_bound.h"
#include "core/spectral/svd.h"

namespace nadir {
namespace {

// An orthonormal basis Q of a factor's rows, which is not formed.
struct Basis {
  Block mixing;       // Q = mixing factor.
  Block coordinates;  // factor = coordinates' Q.
};

// A row that earlier ones span is left out, so rounding costs the last rows and not the first.
Basis BasisOf(const Block& factor) {
  constexpr double kLeastNewShare = 1e-7;
  const Block gram =
      factor.rows() < factor.cols() ? SmallerGram(factor) : Product(factor, factor.transpose());
  Cholesky cholesky(1e-15);
  Block columns = gram;
  cholesky.Append(columns);
  Indices kept;
  Indices dropped;
  for (Index k = 0; k < gram.rows(); ++k) {
    const double pivot = cholesky.lower()(k, k);
    (gram(k, k) > 0 && pivot * pivot > kLeastNewShare * gram(k, k) ? kept : dropped).push_back(k);
  }
  Basis basis{Block::Zero(std::ssize(kept), gram.rows())};
  for (Index k = 0; k < std::ssize(kept); ++k) basis.mixing(k, kept[k]) = 1;
  if (!kept.empty()) {
    if (!dropped.empty()) cholesky.Remove(dropped);
    cholesky.SolveLower(basis.mixing);
  }
  basis.coordinates = Product(basis.mixing, gram);
  return basis;
}

struct Trial {
  Block core;
  Block images;  // (R V)'
  Block pull;    // U'R V, the negative gradient.
  double squares = 0;
};

}  // namespace

CoreDescent DescendInCore(const BothWays& entries, const Block& few, const Block& many,
                          double lambda, double step) {
  constexpr int kSteps = 2;
  const Basis left = BasisOf(few);
  const Basis right = BasisOf(many);
  const Block u = Product(left.mixing, few);
  const auto evaluate = [&](Block core) {
    const Block own = Product(Product(right.mixing.transpose(), core.transpose()), u);
    const Misfit misfit = MeasureMisfit(entries.few(), own, many);
    Trial trial{std::move(core), Product(right.mixing, misfit.products), {}, misfit.squares};
    trial.pull = Product(u, trial.images.transpose());
    return trial;
  };

  Trial now = evaluate(Product(left.coordinates, right.coordinates.transpose()));
  Svd directions;
  Svd shrunk;
  for (int taken = 0; taken < kSteps;) {
    directions = ThinSvd(now.core + step * now.pull);
    shrunk = Shrunk(directions, step * lambda);
    Trial next = evaluate(Expand(shrunk));
    const Block move = next.core - now.core;
    // Barzilai and Borwein's. No curvature is above 1, and a step under twice this descends.
    const double ideal = move.squaredNorm() / Flat(move).dot(Flat(now.pull) - Flat(next.pull));
    const bool descends = step <= 1 || !(ideal > 0 && step > 1.9 * ideal);
    if (ideal > 0) step = std::clamp(ideal, 1.0, 4 * step);
    if (!descends) continue;
    now = std::move(next);
    ++taken;
  }

  CoreDescent result{
      .x = {Product(directions.u.transpose(), u),
            Product(Product(directions.v.transpose(), right.mixing), many), shrunk.s},
      .step = step,
      .squares = now.squares,
      .alignment = Flat(now.core).dot(Flat(now.pull)),
      .residual_norm = SpectralNormBound(now.images, 1e-9)};
  result.slope =
      (Product(shrunk.v.transpose(), now.images) - lambda * result.x.few.topRows(shrunk.rank()))
          .norm();
  return result;
}

}  // namespace nadir
