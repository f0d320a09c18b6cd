#include "core/completion/factors.h"

#include "core/completion/passes.h"

namespace nadir {
namespace {

Tensor InRowOrder(const Block& vectors) {
  std::vector<double> numbers(vectors.size());
  Eigen::Map<Block>(numbers.data(), vectors.cols(), vectors.rows()) = vectors.transpose();
  return Tensor::Of(std::move(numbers), {vectors.rows(), vectors.cols()});
}

}  // namespace

LowRankSolution ZeroSolution(Index rows, Index columns) {
  return {.u = Block(rows, 0), .v = Block(columns, 0)};
}

Annex StoreFactors(const LowRankSolution& solution) {
  return {.arrays = {{"u", InRowOrder(solution.u)},
                     {"s", Tensor::Of(std::vector(solution.s.begin(), solution.s.end()))},
                     {"v", InRowOrder(solution.v)}}};
}

LowRankSolution LoadFactors(const Annex& annex) {
  return {.u = LinesOf(*annex.Find("u")).transpose(),
          .s = AsVector(annex.Find("s")->As<double>()),
          .v = LinesOf(*annex.Find("v")).transpose()};
}

Fit FitOf(const LowRankSolution& solution, double lambda) {
  return {.lambda = lambda,
          .dual = {solution.dual.begin(), solution.dual.end()},
          .quantities = {{"rank", static_cast<double>(solution.s.size())}},
          .annex = StoreFactors(solution)};
}

LowRankSolution SolutionIn(const Fit& fit) {
  LowRankSolution solution = LoadFactors(fit.annex);
  solution.dual = AsVector(fit.dual);
  return solution;
}

Vector RowByRow(const LowRankSolution& solution) {
  return Flat(Product(Block(solution.v * solution.s.asDiagonal()), solution.u.transpose()));
}

Vector Residuals(const KnownEntries& entries, const LowRankSolution& solution) {
  Vector residuals;
  MeasureMisfit(entries, AsFactor(solution.u * solution.s.asDiagonal()), AsFactor(solution.v),
                &residuals);
  return residuals;
}

std::vector<Score> ErrorScores(const std::string& source, const Vector& values,
                               const Vector& residuals, bool has_offsets) {
  std::vector<Score> scores = {{source, "rmse", RootMeanSquare(residuals)},
                               {source, "mae", residuals.cwiseAbs().mean()}};
  if (has_offsets)
    scores.insert(scores.begin() + 1, {source, "baseline-rmse", RootMeanSquare(values)});
  return scores;
}

double RootMeanSquare(const Vector& values) {
  return values.norm() / std::sqrt(static_cast<double>(values.size()));
}

}  // namespace nadir
