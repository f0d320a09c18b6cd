#include "core/network/objective.h"

#include "core/forms/smooth.h"
#include "core/linalg/interrupt.h"
#include "core/network/row_loss.h"
#include "core/types/catalogue.h"

namespace nadir::network {
namespace {

// Calls visit(first, count) for the stretches of variables that are weights.
template <class Visit>
void ForWeights(std::span<const Layer> layers, Visit visit) {
  for (const Layer& layer : layers) {
    for (Index p = 0; p < layer.panels(); ++p) {
      const Panel panel = layer.PanelAt(p);
      visit(panel.first, layer.inputs * panel.width);
    }
  }
}

// Adds up gradients in double precision.
class GradientSum final : public BlockUpdate {
 public:
  explicit GradientSum(double* sums) : sums_(sums) {}
  void Apply(Index first, Index count, const float* gradient, float /*penalty*/) const override {
    double* sums = sums_ + first;
#pragma omp simd
    for (Index j = 0; j < count; ++j) sums[j] += gradient[j];
  }

 private:
  double* sums_;
};

class WholeSum final : public SmoothForm {
 public:
  explicit WholeSum(const Objective& objective) : objective_(objective) {}

  double Value(const Vector& x, double lambda, Vector* gradient) const override {
    const Eigen::VectorXf weights = x.cast<float>();
    Vector unwanted;
    return objective_.Value(weights.data(), objective_.examples().rows.training, lambda,
                            gradient != nullptr ? *gradient : unwanted);
  }

  // By central differences of the gradient.
  LinearMap HessianAt(const Vector& x, double lambda) const override {
    return [=, this](const Vector& direction) -> Vector {
      const double length = 1e-2 / std::max(direction.norm(), kEpsilon);
      Vector ahead, behind;
      Value(x + length * direction, lambda, &ahead);
      Value(x - length * direction, lambda, &behind);
      return (ahead - behind) / (2 * length);
    };
  }

  double Rounding() const override { return 1e-6; }

 private:
  const Objective& objective_;
};

}  // namespace

class Objective::Gradient final : public BlockGradient {
 public:
  Gradient(const Objective& objective, Index batch)
      : objective_(objective),
        passes_(objective.architecture_.layers(), objective.inputs_, batch, Passes::Use::kBoth),
        losses_(batch) {}

  double Compute(TermSpan rows, const double* shares, const float* x, Team& team,
                 const BlockUpdate& update) override {
    const Index count = std::ssize(rows);
    passes_.Up(rows, x, team);
    const auto work = static_cast<double>(count * (1500 + 50 * objective_.architecture_.outputs()));
    team.Share(work, [&](int part, int parts) {
      const Range own = PartOf(count, part, parts);
      for (Index i = own.begin; i < own.end; ++i) {
        const double share = shares[rows[i]];
        losses_[i] = share * objective_.RowLoss(passes_, i, rows[i], static_cast<float>(share));
      }
    });
    passes_.Down(rows, x, update, team);
    return losses_.head(count).sum();
  }

  const Batch& outputs() const { return passes_.outputs(); }

 private:
  const Objective& objective_;
  Passes passes_;
  Array losses_;
};

class Objective::Sum final : public BlockSum {
 public:
  explicit Sum(const Objective& objective) : objective_(objective) {}

  const Array& weights() const override { return objective_.training_shares_; }
  double Work() const override { return objective_.Work(); }
  std::unique_ptr<BlockGradient> MakeGradient(Index batch) const override {
    return std::make_unique<Gradient>(objective_, batch);
  }
  Term Penalty(double lambda) const override { return objective_.Penalty(lambda); }
  double PenaltyValue(const float* x, double lambda) const override {
    return objective_.PenaltyValue(x, lambda);
  }

 private:
  const Objective& objective_;
};

Objective::Objective(const Examples& examples, const Perceptron& perceptron)
    : examples_(examples),
      architecture_(perceptron.architecture),
      inputs_(examples.features, perceptron.input),
      response_(examples.Response()),
      training_shares_(SharesOf(examples.rows.training)) {
  if (HasClasses()) return;
  const bool has_response = ResponseOf(examples.spec) != ResponseKind::kNone;
  targets_.emplace(has_response ? response_ : examples.features, perceptron.output);
  unit_ = AsVector(perceptron.output.scales).cwiseAbs2().mean();
}

std::shared_ptr<BlockSum> Objective::Blocks() const { return std::make_shared<Sum>(*this); }

std::shared_ptr<SmoothForm> Objective::Smooth() const { return std::make_shared<WholeSum>(*this); }

Term Objective::Penalty(double lambda) const {
  const std::string_view name = PenaltyName(examples_.spec);
  const double l1_share =
      name == "elastic-net" ? examples_.spec.linear.l1_ratio.value_or(0.5) : (name == "l1" ? 1 : 0);
  return {.l1 = lambda * l1_share, .l2 = lambda * (1 - l1_share)};
}

double Objective::PenaltyValue(const float* x, double lambda) const {
  if (lambda == 0) return 0;
  const Term penalty = Penalty(lambda);
  double sum = 0;
  ForWeights(architecture_.layers(), [&](Index first, Index count) {
    double own = 0;
#pragma omp simd reduction(+ : own)
    for (Index j = first; j < first + count; ++j) own += penalty.Value(x[j]);
    sum += own;
  });
  return sum;
}

double Objective::RowLoss(Passes& passes, Index position, int32_t row, float share) const {
  const float* sums = passes.outputs().Row(position);
  float* slopes = passes.slopes().Row(position);
  const Layer& last = architecture_.layers().back();
  if (!targets_) {
    const auto label = static_cast<Index>(examples_.observations.response[row]);
    return ClassLoss(sums, last.outputs, label, share, slopes);
  }
  targets_->Read(row, slopes);
  return SquaredLoss(sums, last.outputs, share, slopes);
}

Array Objective::SharesOf(TermSpan rows) const {
  const std::vector<double>& weights = examples_.observations.weights;
  Array shares = Array::Zero(std::ssize(weights));
  double total = 0;
  for (const int32_t row : rows) total += shares[row] = weights[row];
  return shares / total;
}

Evaluation Objective::Evaluate(const float* x, TermSpan rows, const OutputSink& sink) const {
  std::vector<Evaluation> by_row(rows.size());
  ForEachBatch(
      architecture_.layers(), inputs_, rows, x, [&](Passes& passes, Index first, Index count) {
        for (Index i = 0; i < count; ++i) {
          const int32_t row = rows[first + i];
          const float* sums = passes.outputs().Row(i);
          const bool is_right =
              HasClasses() && std::max_element(sums, sums + architecture_.outputs()) - sums ==
                                  examples_.observations.response[row];
          by_row[first + i] = {RowLoss(passes, i, row, 0), is_right ? 1.0 : 0.0};
          if (sink) sink(row, sums);
        }
      });
  Evaluation sums;
  double total = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const double weight = examples_.observations.weights[rows[i]];
    sums.loss += weight * by_row[i].loss;
    sums.accuracy += weight * by_row[i].accuracy;
    total += weight;
  }
  return {sums.loss / total, sums.accuracy / total};
}

double Objective::Value(const float* x, TermSpan rows, double lambda, Vector& gradient,
                        const OutputSink& sink) const {
  const Index batch = std::min(kRowsAtOnce, std::ssize(rows));
  const Array shares = SharesOf(rows);
  Gradient part(*this, batch);
  gradient.setZero(size());
  double loss = 0;
  Team::Gather(Team::SizeFor(Work() * static_cast<double>(batch)), [&](Team& team) {
    for (Index first = 0; first < std::ssize(rows); first += batch) {
      CheckInterrupt();
      const TermSpan some = rows.subspan(first, std::min(batch, std::ssize(rows) - first));
      loss += part.Compute(some, shares.data(), x, team, GradientSum(gradient.data()));
      for (Index i = 0; sink && i < std::ssize(some); ++i) sink(some[i], part.outputs().Row(i));
    }
  });
  const Term penalty = Penalty(lambda);
  ForWeights(architecture_.layers(), [&](Index first, Index count) {
    for (Index j = first; lambda > 0 && j < first + count; ++j)
      gradient[j] = penalty.Violation(x[j], gradient[j]);
  });
  return loss + PenaltyValue(x, lambda);
}

}  // namespace nadir::network
