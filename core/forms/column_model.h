// The quadratic model of a Composite's loss in the variables of one output.
//
// The slopes at the point are in double precision. The moves from it are in single precision, so
// their rounding is relative to the step, and the next pass corrects it. The intercept is no
// coordinate: it is kept optimal throughout.
#pragma once

#include "core/design/shared_columns.h"
#include "core/forms/composite.h"
#include "core/forms/coordinates.h"
#include "core/quadratic/sweep_columns.h"

namespace nadir {

class ColumnModel final : public CoordinateModel {
 public:
  explicit ColumnModel(const Composite& form);

  // Around the output's values `x`, where the loss has these slopes and this curvature in the
  // scores. Keeps a view of `weights`.
  void Build(const ConstBlockRef& x, const ConstBlockRef& slopes, const ConstBlockRef& weights,
             double lambda);
  // The output's values after Propose, and the change in its scores.
  const Vector& proposal() const { return proposal_; }
  void WriteChange(Eigen::Ref<Vector> change) const;

  std::span<const Coordinate> coordinates() const override { return coordinates_; }
  IndexSpan work_before() const override { return work_before_; }
  int Open(int threads) override;
  double Slope(Index slot, int thread) const override;
  void Move(Index slot, double step, int thread) override;
  void Hessian(IndexSpan slots, BlockRef hessian) override;
  double Bend(const Vector& values) override;
  void Propose(double share) override;

 private:
  // Every move changes the mean, so a thread gathers several before it tells the others.
  struct alignas(128) MeanShare {
    double mean = 0;
    Index work = 0;
  };

  // Of a chosen column.
  struct Facts {
    Index slot;
    double mean;
    double curvature;
  };

  // Brings chosen_ up to date. Returns whether it changed.
  bool Choose(const Vector& gradient, double lambda);
  void MakeColumns(const Vector& weights);
  Eigen::Map<const Vector> weights() const { return {weights_, form_.design.rows()}; }

  Composite form_;
  bool has_intercept_;
  Indices sweep_order_;  // Of all the features.
  std::vector<uint8_t> is_chosen_;
  Indices chosen_;            // Rising.
  Indices places_;            // Of each slot in chosen_.
  std::vector<Facts> facts_;  // By place.
  std::optional<SweepColumns> columns_;
  std::vector<Coordinate> coordinates_;
  Indices work_before_;
  const double* weights_ = nullptr;
  double intercept_slope_ = 0;

  const SharedColumns* shared_ = nullptr;  // The float columns, while threads share them.
  double unit_ = 1;                        // Keeps the moves within a float's range.
  Eigen::VectorXf moved_;                  // The float columns, combined by the moves over unit_.
  MeanShare known_;                        // Its weighted mean, which the intercept takes away.
  std::vector<MeanShare> untold_;
  Eigen::VectorXf zeros_;

  Vector ends_;  // Of the step, by place.
  Vector proposal_;
  Block change_;  // In the scores, by the whole step and without the intercept's.
  double mean_change_ = 0;
  double share_ = 0;
  double intercept_step_ = 0;
};

}  // namespace nadir
