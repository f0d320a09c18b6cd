// Matrix completion on the filled matrix, under bounds or with a penalty.
#include "core/nuclear/dense_forms.h"
#include "core/nuclear/formulations.h"
#include "core/nuclear/subspace_admm.h"

namespace nadir {
namespace {

// The loss and the points are of the matrix or of its transpose, whichever is not tall.
class FilledCompletion : public Formulation {
 public:
  FilledCompletion(const KnownEntries& entries, double tolerance)
      : entries_(entries), tolerance_(tolerance), is_transposed_(entries.rows > entries.columns) {
    loss_.targets = Spread(entries.values, std::numeric_limits<double>::quiet_NaN());
  }

  std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, double /*lambda*/,
                                           const Start& start) const override {
    return MakeOnEntries(name, loss_, tolerance_, start);
  }

  Point PointOf(const LowRankSolution& solution) const override {
    return ToPoint(EstimateOf(solution));
  }

  LowRankSolution SolutionOf(const Point& point, double /*lambda*/) const override {
    LowRankEstimate estimate = EstimateAt(point, loss_.targets.rows(), loss_.targets.cols());
    Svd x = Oriented(std::move(estimate.x));
    LowRankSolution solution{std::move(x.u), std::move(x.s), std::move(x.v)};
    if (!loss_.IsConstraint() || estimate.dual.size() == 0) return solution;
    solution.dual.resize(entries_.size());
    ForEachKnown([&](Index k, Index place) { solution.dual[k] = estimate.dual(place); });
    return solution;
  }

 protected:
  LowRankEstimate EstimateOf(const LowRankSolution& solution) const {
    LowRankEstimate estimate{Oriented({solution.u, solution.s, solution.v})};
    if (solution.dual.size() == entries_.size()) estimate.dual = Spread(solution.dual, 0);
    return estimate;
  }

  // From a number for each known entry.
  Block Spread(const Vector& values, double elsewhere) const {
    Block matrix = Block::Constant(std::min(entries_.rows, entries_.columns),
                                   std::max(entries_.rows, entries_.columns), elsewhere);
    ForEachKnown([&](Index k, Index place) { matrix(place) = values[k]; });
    return matrix;
  }

  EntryLoss& loss() { return loss_; }
  const EntryLoss& loss() const { return loss_; }
  double tolerance() const { return tolerance_; }

 private:
  Svd Oriented(Svd x) const { return is_transposed_ ? Transposed(std::move(x)) : std::move(x); }

  // visit(the entry's number, its place in the loss's matrix).
  template <class Visit>
  void ForEachKnown(const Visit& visit) const {
    for (Index row = 0; row < entries_.rows; ++row) {
      for (Index k = entries_.starts[row]; k < entries_.starts[row + 1]; ++k) {
        const Index column = entries_.indices[k];
        visit(k, is_transposed_ ? row * entries_.columns + column : column * entries_.rows + row);
      }
    }
  }

  const KnownEntries& entries_;
  double tolerance_;
  bool is_transposed_;
  EntryLoss loss_;
};

class Bounded final : public FilledCompletion {
 public:
  Bounded(const KnownEntries& entries, const Vector& epsilons, double tolerance)
      : FilledCompletion(entries, tolerance) {
    if ((epsilons.array() > 0).any()) loss().widths = Spread(epsilons, 0);
  }

  std::string_view FastestAlgorithm() const override { return kSubspaceAdmm; }
  Certificate Certify(const LowRankSolution& solution, double /*lambda*/) const override {
    return loss().Certify(EstimateOf(solution), SlackFor(tolerance()));
  }
};

class Penalized final : public FilledCompletion {
 public:
  Penalized(const KnownEntries& entries, const Formulation& certifier, double tolerance)
      : FilledCompletion(entries, tolerance), certifier_(certifier) {
    loss().softness = 1;
  }

  std::string_view FastestAlgorithm() const override { return "admm"; }
  Certificate Certify(const LowRankSolution& solution, double lambda) const override {
    return certifier_.Certify(solution, lambda);
  }
  CertificateKind kind() const override { return certifier_.kind(); }
  double LargestLambda() const override { return certifier_.LargestLambda(); }

 private:
  const Formulation& certifier_;
};

}  // namespace

std::unique_ptr<Formulation> BoundedCompletion(const KnownEntries& entries, const Vector& epsilons,
                                               double tolerance) {
  return std::make_unique<Bounded>(entries, epsilons, tolerance);
}

std::unique_ptr<Formulation> DenseCompletion(const KnownEntries& entries,
                                             const Formulation& certifier, double tolerance) {
  return std::make_unique<Penalized>(entries, certifier, tolerance);
}

double DenseBytes(double rows, double columns, double equations, std::string_view algorithm) {
  const bool is_toolbox = equations > 0 || (algorithm != "auto" && algorithm != kSubspaceAdmm);
  const double entries = rows * columns;
  const double side = std::min(rows, columns);
  // A general map's Gram matrix and its copies, and up to 128 MB of its factors or one with its
  // work space.
  const double gram = std::pow(std::min({equations, entries, 12e3}), 2);
  const double factors = std::min(32 * gram, std::max(16e6, gram));
  return 8 *
         ((is_toolbox ? 32 : 10) * entries + 6 * side * side + 4 * gram + factors + 8 * equations);
}

}  // namespace nadir
