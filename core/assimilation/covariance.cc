#include "core/assimilation/covariance.h"

#include "core/linalg/products.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::assimilation {
namespace {

constexpr std::string_view kOption = "background_covariance";

template <class... Args>
absl::Status BadCovariance(fmt::format_string<Args...> format, Args&&... args) {
  return OptionError(kOption, fmt::format(format, std::forward<Args>(args)...));
}

struct Variances {
  Vector diagonal;
  bool has_more = false;  // The matrix has entries off it.
};

absl::StatusOr<Variances> VariancesOf(const Attachment& given, Grid grid) {
  const Index size = grid.size();
  Variances found{Vector::Zero(size)};
  const bool is_list = std::min(given.rows, given.columns) == 1 || given.rows == grid.rows;
  if (is_list && given.rows * given.columns == size) {
    found.diagonal = AsVector(given.Dense());
  } else if (given.rows == size && given.columns == size) {
    given.ForEachEntry([&](Index i, Index j, double value) {
      if (i == j) found.diagonal[i] += value;
      found.has_more |= i != j && value != 0;
    });
  } else {
    return BadCovariance(
        "is {0} x {1}, and the background has {2} variables; give {2} variances, "
        "or a matrix of {2} x {2}",
        given.rows, given.columns, size);
  }
  for (Index i = 0; i < size; ++i) {
    if (found.diagonal[i] >= 0 && found.diagonal[i] <= 1e100) continue;
    return BadCovariance("the variance of variable {} is {}; it must be from 0 to 1e100", i,
                         found.diagonal[i]);
  }
  return found;
}

absl::Status CheckCovarianceMatrix(const Attachment& matrix, const Vector& sigmas) {
  if (!matrix.sparse && matrix.rows > kMaxDenseCovariance) {
    return BadCovariance(
        "a dense one may have {} variables; give a sparse one, or variances and "
        "--correlation-length",
        kMaxDenseCovariance);
  }
  // (C - C') probe, for the correlations C, is 0 only where the matrix is symmetric.
  const Vector probe = Probe(sigmas.size()).array() + 1;
  Vector skew = Vector::Zero(sigmas.size());
  absl::Status status;
  matrix.ForEachEntry([&](Index i, Index j, double value) {
    if (value == 0 || !status.ok()) return;
    const double correlation = value / sigmas[i] / sigmas[j];
    if (!(std::abs(correlation) <= 1.0001)) {
      status = BadCovariance(
          "row {}, column {} is {}, more than the two variances allow, so it is not positive "
          "semidefinite",
          i + 1, j + 1, value);
    }
    skew[i] += correlation * probe[j];
    skew[j] -= correlation * probe[i];
  });
  Index worst = 0;
  if (!status.ok() || skew.cwiseAbs().maxCoeff(&worst) <= 1e-5) return status;
  return BadCovariance("is not symmetric: row {0} differs from column {0}; give the whole matrix",
                       worst + 1);
}

}  // namespace

absl::StatusOr<Covariance> Covariance::Of(const AssimilationOptions& options, const Annex& annex,
                                          Grid grid) {
  Covariance made;
  made.sigmas_ = Vector::Constant(grid.size(), options.background_sigma.value_or(1));
  if (options.background_covariance || HasAttachment(annex, kOption)) {
    if (options.background_sigma) {
      return OptionError("background_sigma",
                         "--background-covariance already gives the variances; give only one");
    }
    NADIR_ASSIGN_OR_RETURN(const Attachment given, FindAttachment(annex, kOption));
    NADIR_ASSIGN_OR_RETURN(const Variances variances, VariancesOf(given, grid));
    made.sigmas_ = variances.diagonal.cwiseSqrt();
    if (variances.has_more) {
      NADIR_RETURN_IF_ERROR(CheckCovarianceMatrix(given, made.sigmas_));
      made.matrix_ = given;
    }
  }
  if (!options.correlation_length) return made;
  if (made.matrix_) {
    return OptionError("correlation_length",
                       "--background-covariance already gives the correlations; give only one");
  }
  if (const int64_t side = std::max(grid.rows, grid.columns);
      *options.correlation_length > static_cast<double>(side)) {
    return OptionError("correlation_length",
                       fmt::format("counts grid points, and may be at most the grid's {}", side));
  }
  made.root_ = SmoothingRoot(grid, *options.correlation_length);
  return made;
}

absl::Status Covariance::Factor(std::vector<std::string>& notes) {
  if (!matrix_) return absl::OkStatus();
  NADIR_ASSIGN_OR_RETURN(FactoredCorrelation factored, FactorCorrelation(*matrix_, sigmas_));
  root_ = std::move(factored.root);
  if (factored.damping > 1e-12) {
    notes.push_back(fmt::format(
        "The background covariance is singular, and rounding has left it slightly indefinite. Its "
        "variances were raised by a share of {:g}, and the objective is that of the raised matrix.",
        factored.damping));
  }
  return absl::OkStatus();
}

Vector Covariance::RootTimes(Vector v) const {
  if (root_) v = root_->Times(std::move(v));
  return sigmas_.cwiseProduct(v);
}

Vector Covariance::RootTransposeTimes(const Vector& x) const {
  Vector v = sigmas_.cwiseProduct(x);
  return root_ ? root_->TransposeTimes(std::move(v)) : v;
}

Vector Covariance::SolveRoot(const Vector& x) const {
  Vector v = (sigmas_.array() > 0).select(x.cwiseQuotient(sigmas_), 0);
  return root_ ? root_->Solve(std::move(v)) : v;
}

}  // namespace nadir::assimilation
