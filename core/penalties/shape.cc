#include "core/penalties/shape.h"

#include <algorithm>

#include "core/types/catalogue.h"

namespace nadir {
namespace {

// lambda (A t + (1 - A) t^2 / 2).
class ElasticNet final : public Shape {
 public:
  explicit ElasticNet(double l1_ratio) : l1_ratio_(l1_ratio) {}

  bool IsConvex() const override { return true; }
  double Value(double lambda, double size) const override {
    return size * (L1(lambda, size) + L2(lambda) * size / 2);
  }
  double L1(double lambda, double /*size*/) const override { return lambda * l1_ratio_; }
  double L2(double lambda) const override { return lambda * (1 - l1_ratio_); }

 private:
  double l1_ratio_;
};

// The slope is lambda up to t = knee lambda, and falls evenly to 0 at t = gamma lambda.
// SCAD has knee 1, and MCP has knee 0.
class FoldedConcave final : public Shape {
 public:
  FoldedConcave(double knee, double gamma) : knee_(knee), gamma_(gamma) {}

  bool IsConvex() const override { return false; }
  double Value(double lambda, double size) const override {
    const double capped = std::min(size, gamma_ * lambda);
    const double beyond = std::max(capped - knee_ * lambda, 0.0);
    return lambda * capped - beyond * beyond / (2 * (gamma_ - knee_));
  }
  double L1(double lambda, double size) const override {
    return std::clamp((gamma_ * lambda - size) / (gamma_ - knee_), 0.0, lambda);
  }

 private:
  double knee_;
  double gamma_;
};

}  // namespace

std::unique_ptr<Shape> MakeShape(const Spec& spec) {
  const std::string_view name = PenaltyName(spec);
  const LinearOptions& options = spec.linear;
  if (name == "scad") return std::make_unique<FoldedConcave>(1, options.gamma.value_or(3.7));
  if (name == "mcp") return std::make_unique<FoldedConcave>(0, options.gamma.value_or(3));
  if (name == "elastic-net") return std::make_unique<ElasticNet>(options.l1_ratio.value_or(0.5));
  return std::make_unique<ElasticNet>(name == "l2" ? 0 : 1);
}

}  // namespace nadir
