// The Cholesky factor of a given covariance's correlations: sparse where that stays sparse.
#include "core/assimilation/correlation.h"
// clang-format off
#include <Eigen/SparseCholesky>
// clang-format on

#include "core/linalg/cholesky.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::assimilation {
namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::ColMajor, Index>;

class DenseRoot final : public CorrelationRoot {
 public:
  DenseRoot(Block correlation, double damping) : factor_(damping) { factor_.Append(correlation); }

  Vector Times(Vector v) const override {
    Vector x = Vector::Zero(v.size());
    for (Index j = 0; j < v.size(); ++j) x.tail(v.size() - j) += v[j] * Column(j);
    return x;
  }
  Vector TransposeTimes(Vector v) const override {
    for (Index j = 0; j < v.size(); ++j) v[j] = Column(j).dot(v.tail(v.size() - j));
    return v;
  }
  Vector Solve(Vector x) const override {
    factor_.SolveLower(x);
    return x;
  }

 private:
  Eigen::Map<const Vector> Column(Index j) const {
    return {&factor_.lower().coeffRef(j, j), factor_.size() - j};
  }

  Cholesky factor_;
};

class SparseRoot final : public CorrelationRoot, private Eigen::SimplicialLLT<Sparse> {
 public:
  // Null if the factor would take over about a second, since it cannot be interrupted.
  static std::unique_ptr<SparseRoot> Of(const Sparse& correlation, double damping) {
    constexpr double kMostWork = 2e9;
    auto root = std::make_unique<SparseRoot>();
    try {
      root->analyzePattern(correlation);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
    if (root->m_nonZerosPerCol.cast<double>().squaredNorm() > kMostWork) return nullptr;
    root->setShift(damping).factorize(correlation);
    return root;
  }

  bool Failed() const { return info() != Eigen::Success; }
  Vector Times(Vector v) const override { return m_Pinv * Vector(m_matrix * v); }
  Vector TransposeTimes(Vector v) const override { return m_matrix.transpose() * Vector(m_P * v); }
  Vector Solve(Vector x) const override { return matrixL().solve(Vector(m_P * x)); }
};

class Correlations {
 public:
  Correlations(const Attachment& covariance, const Vector& sigmas)
      : covariance_(covariance),
        size_(sigmas.size()),
        scales_((sigmas.array() > 0).select(sigmas.cwiseInverse(), 0)) {}

  // The lower triangle stands for both. A variable of variance 0 gets a 1 on the diagonal.
  template <class Visit>
  void ForEachEntry(Visit visit) const {
    for (Index i = 0; i < size_; ++i) visit(i, i, 1.0);
    covariance_.ForEachEntry([&](Index i, Index j, double value) {
      if (i <= j || value == 0) return;
      visit(i, j, value * scales_[i] * scales_[j]);
      visit(j, i, value * scales_[i] * scales_[j]);
    });
  }

  Block AsDense() const {
    Block dense = Block::Zero(size_, size_);
    ForEachEntry([&](Index i, Index j, double value) { dense(i, j) += value; });
    return dense;
  }

  Sparse AsSparse() const {
    std::vector<Eigen::Triplet<double, Index>> entries;
    ForEachEntry([&](Index i, Index j, double value) { entries.emplace_back(i, j, value); });
    Sparse sparse(size_, size_);
    sparse.setFromTriplets(entries.begin(), entries.end());
    return sparse;
  }

  bool HaveRoot(const CorrelationRoot& root, double damping) const {
    const Vector probe = Probe(size_);
    Vector product = damping * probe;
    ForEachEntry([&](Index i, Index j, double value) { product[i] += value * probe[j]; });
    return (root.Times(root.TransposeTimes(probe)) - product).norm() <= 1e-11 * product.norm();
  }

 private:
  const Attachment& covariance_;
  Index size_;
  Vector scales_;
};

}  // namespace

absl::StatusOr<FactoredCorrelation> FactorCorrelation(const Attachment& covariance,
                                                      const Vector& sigmas) {
  const Correlations correlations(covariance, sigmas);
  const Sparse sparse = covariance.sparse ? correlations.AsSparse() : Sparse();
  for (const double damping : {1e-15, 1e-12, 1e-9, 1e-6, 1e-4}) {
    CheckInterrupt();
    std::unique_ptr<CorrelationRoot> root;
    if (auto factor = covariance.sparse ? SparseRoot::Of(sparse, damping) : nullptr) {
      if (factor->Failed()) continue;
      root = std::move(factor);
    } else if (sigmas.size() <= kMaxDenseCovariance) {
      root = std::make_unique<DenseRoot>(correlations.AsDense(), damping);
    } else {
      return OptionError("background_covariance",
                         fmt::format("its factor is far from sparse, and a dense one may have {} "
                                     "variables; give variances and --correlation-length instead",
                                     kMaxDenseCovariance));
    }
    if (correlations.HaveRoot(*root, damping)) return FactoredCorrelation{std::move(root), damping};
  }
  return OptionError("background_covariance",
                     "is not positive semidefinite, so it is no covariance; save it with all its "
                     "digits, or add to its diagonal");
}

}  // namespace nadir::assimilation
