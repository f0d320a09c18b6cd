// Kaczmarz's method and coordinate descent, on forms that no problem of the catalogue offers.
#include <gtest/gtest.h>

#include <random>

#include "core/coordinate/coordinate_methods.h"
#include "core/forms/coordinates.h"
#include "core/forms/equations.h"

namespace nadir {
namespace {

class Primal final : public EquationsForm {
 public:
  Primal(const Block& a, Vector y)
      : design_(MakeStorage(a), Vector::Ones(a.rows()), {}), y_(std::move(y)) {}

  const Vector& y() const override { return y_; }
  double Entries() const override { return design_.Entries(Consecutive(design_.ones())); }
  std::unique_ptr<Rows> ReadRows() const override { return MakeRows(design_); }
  Vector Combine(const Vector& z) const override {
    return design_.Correlate(z).topRows(design_.ones());
  }

 private:
  Design design_;
  Vector y_;
};

// |A'z|^2 / 2 - y'z, which keeps A'z after every move.
class Dual final : public CoordinateForm, public CoordinateModel {
 public:
  Dual(Block a, Vector y) : a_(std::move(a)), y_(std::move(y)), z_(Vector::Zero(y_.size())) {}

  void MoveTo(const Point& /*point*/) override {}
  Point point() const override { return Point::Of(Combine(z_)); }
  bool IsQuadratic() const override { return true; }
  double Objective(double /*lambda*/) override { return At(z_); }
  CoordinateModel& Expand(Index /*group*/, double /*lambda*/) override {
    iterates = {Combine(z_)};
    coordinates_.clear();
    for (Index i = 0; i < z_.size(); ++i)
      coordinates_.push_back({i, {}, z_[i], Slope(i, 0), a_.row(i).squaredNorm()});
    return *this;
  }
  double Try(double /*share*/, double /*lambda*/) override { return At(z_ + step_); }
  void Accept() override { z_ += step_; }

  std::span<const Coordinate> coordinates() const override { return coordinates_; }
  IndexSpan work_before() const override { return work_; }
  int Open(int /*threads*/) override { return 1; }
  double Slope(Index i, int /*thread*/) const override {
    return a_.row(i).dot(iterates.back()) - y_[i];
  }
  void Move(Index i, double step, int /*thread*/) override {
    iterates.push_back(Vector(iterates.back() + step * a_.row(i).transpose()));
  }
  void Hessian(IndexSpan /*slots*/, BlockRef /*hessian*/) override { FAIL(); }
  double Bend(const Vector& values) override {
    step_ = values - z_;
    return Combine(step_).squaredNorm();
  }
  void Propose(double share) override { step_ *= share; }

  std::vector<Vector> iterates;  // Of the last pass.

 private:
  Vector Combine(const Vector& z) const { return a_.transpose().lazyProduct(z); }
  double At(const Vector& z) const { return Combine(z).squaredNorm() / 2 - y_.dot(z); }

  Block a_;
  Vector y_;
  Vector z_;
  Vector step_;
  std::vector<Coordinate> coordinates_;
  Indices work_ = Consecutive(y_.size() + 1);
};

struct System final : Forms {
  System(const Block& a, const Vector& y)
      : columns(a.cols()),
        primal(std::make_shared<Primal>(a, y)),
        dual(std::make_shared<Dual>(a, y)) {}

  Index size() const override { return columns; }
  std::shared_ptr<EquationsForm> Equations() const override { return primal; }
  std::shared_ptr<CoordinateForm> Coordinates() const override { return dual; }

  Vector After(int passes, decltype(&MakeKaczmarz) make, const char* order, uint64_t seed = 0) {
    const auto algorithm = make(*this, {.method = {.order = order}, .seed = seed});
    const Goal goal;
    algorithm->Begin({&goal, 1});
    for (int pass = 0; pass < passes; ++pass) algorithm->Step();
    return algorithm->point().Dense(columns);
  }

  Index columns;
  std::shared_ptr<Primal> primal;
  std::shared_ptr<Dual> dual;
};

TEST(Kaczmarz, IsCoordinateDescentOnTheDualStepForStep) {
  std::mt19937 random(1);
  std::normal_distribution<> normal;
  Block a(7, 9);
  Vector y(7);
  for (double& entry : a.reshaped()) entry = 1 + normal(random);
  for (double& entry : y) entry = normal(random);

  // The first k steps are a pass over the first k equations.
  System system(a, y);
  system.After(1, MakeCoordinate, "cyclic");
  ASSERT_EQ(system.dual->iterates.size(), 8U);
  for (Index k = 1; k <= 7; ++k) {
    const Vector x = System(a.topRows(k), y.head(k)).After(1, MakeKaczmarz, "cyclic");
    EXPECT_LT((x - system.dual->iterates[k]).norm(), 1e-14) << k;
  }
  for (const int passes : {2, 3, 10}) {
    System fresh(a, y);
    const Vector x = fresh.After(passes, MakeKaczmarz, "cyclic");
    EXPECT_LT((x - fresh.After(passes, MakeCoordinate, "cyclic")).norm(), 1e-13) << passes;
    EXPECT_GT((a.lazyProduct(x) - y).norm(), 1e-6);
  }
}

// The rows (cos t, +-sin t) have length 1 and the least singular value sin(t) sqrt(m). By Strohmer
// and Vershynin a step then multiplies the expected squared error by at most 1 - sin(t)^2, and here
// it takes about half as many steps as that allows.
TEST(Kaczmarz, FallsAtStrohmerAndVershyninsRate) {
  constexpr int kRows = 20;
  constexpr int kSeeds = 200;
  const Vector solution = Vector::Unit(2, 1);
  for (const double angle : {0.1, 0.05, 0.025}) {
    Block a(kRows, 2);
    for (int i = 0; i < kRows; ++i) a.row(i) << std::cos(angle), std::sin(i < 10 ? angle : -angle);
    System system(a, a.lazyProduct(solution));
    const double rate = 1 - std::pow(std::sin(angle), 2);
    const auto passes = static_cast<int>(std::log(0.01) / std::log(rate) / kRows);
    double mean = 0;
    for (int seed = 0; seed < kSeeds; ++seed)
      mean +=
          (system.After(passes, MakeKaczmarz, "random", seed) - solution).squaredNorm() / kSeeds;
    const double bound = std::pow(rate, passes * kRows);
    EXPECT_LE(mean, bound) << angle;
    EXPECT_GE(mean, std::pow(bound, 2.2)) << angle;
  }
}

}  // namespace
}  // namespace nadir
