#include "core/autoencoder/boltzmann.h"

#include <random>

#include "core/network/activation.h"
#include "core/network/passes.h"

namespace nadir::autoencoder {
namespace {

using network::Activation;
using network::Batch;
using network::kLanes;
using network::Lanes;
using network::Layer;
using network::Load;
using network::Padded;

// Drawing a number for every unit would cost a third of a step, so a row takes a stretch of a
// table.
class Noise {
 public:
  // Uniform from 0 to 1 for units of two states, else standard normal.
  Noise(Activation units, Index width, uint64_t seed) : random_(seed), table_(kPlaces + width) {
    std::uniform_real_distribution<float> uniform;
    std::normal_distribution<float> normal;
    const bool has_two_states = units == Activation::kSigmoid || units == Activation::kTanh;
    for (float& value : table_) value = has_two_states ? uniform(random_) : normal(random_);
  }

  const float* Next() { return &table_[random_() % kPlaces]; }

 private:
  static constexpr Index kPlaces = 1 << 16;

  std::mt19937_64 random_;
  std::vector<float> table_;
};

// The states of units whose inputs add up to `sum`, and whose means are `mean`.
Lanes Drawn(Activation units, Lanes sum, Lanes mean, Lanes noise) {
  const Lanes one = Lanes{} + 1;
  if (units == Activation::kSigmoid) return noise < mean ? one : 0;
  if (units == Activation::kTanh) return 2 * noise - 1 < mean ? one : -one;
  if (units == Activation::kLinear) return sum + noise;
  const Lanes variance = network::Sigmoid(sum);
  return Activated(units,
                   sum + noise * variance * simd::InverseRoot<float, true>(variance, 1e-18F));
}

}  // namespace

class ContrastiveDivergence::Gradient final : public BlockGradient {
 public:
  Gradient(const ContrastiveDivergence& form, Index batch)
      : machine_(form.machine_),
        rows_(form.rows_),
        noise_(layer().activation, Padded(layer().outputs), form.seed_),
        visible_(2 * batch, layer().inputs),
        slopes_(2 * batch, layer().outputs),
        hidden_(batch, layer().outputs),
        rebuilt_(batch, layer().inputs),
        bias_gradient_(Padded(layer().inputs)) {}

  double Compute(TermSpan rows, const double* shares, const float* x, Team& team,
                 const BlockUpdate& update) override {
    const Index count = std::ssize(rows);
    ReadBatch(rows_, rows, visible_, team);
    Forward({layer().inputs, layer().outputs, Activation::kLinear}, x, visible_, count, slopes_,
            team);
    for (Index i = 0; i < count; ++i) Draw(i);
    Backward(layer(), x, hidden_, count, Activation::kLinear, visible_, rebuilt_, team);
    bias_gradient_.setZero();
    double error = 0;
    for (Index i = 0; i < count; ++i) error += Rebuild(i, count, x, shares[rows[i]]);
    Forward(layer(), x, rebuilt_, count, hidden_, team);
    for (Index i = 0; i < count; ++i) {
      const auto share = static_cast<float>(shares[rows[i]]);
      SetSlopes(i, slopes_.Row(i), -share);
      SetSlopes(count + i, hidden_.Row(i), share);
    }
    Differentiate(layer(), visible_, slopes_, 2 * count, update, team);
    update.Apply(machine_.VisibleBias(0), bias_gradient_.size(), bias_gradient_.data(), 0);
    return error / static_cast<double>(layer().inputs);
  }

 private:
  using Floats = Eigen::Map<Eigen::ArrayXf>;

  const Layer& layer() const { return machine_.layer; }

  // Turns row i of the slopes from sums into means, and draws the hidden states.
  void Draw(Index i) {
    const Activation units = layer().activation;
    const float* noise = noise_.Next();
    for (Index j = 0; j < layer().outputs; j += kLanes) {
      const Lanes sum = Load(slopes_.Row(i) + j);
      const Lanes mean = Activated(units, sum);
      simd::Store(mean, slopes_.Row(i) + j);
      simd::Store(Drawn(units, sum, mean, Load(noise + j)), hidden_.Row(i) + j);
    }
  }

  // Finishes v', and stacks it under the batch. Returns the row's share of the squared distance.
  double Rebuild(Index i, Index count, const float* x, double share) {
    const Index width = layer().inputs;
    const Floats given(visible_.Row(i), width);
    Floats rebuilt(rebuilt_.Row(i), width);
    rebuilt += Eigen::Map<const Eigen::ArrayXf>(x + machine_.VisibleBias(0), width);
    Activate(machine_.visible, rebuilt.data(), Padded(width));
    std::copy_n(rebuilt.data(), width, visible_.Row(count + i));
    bias_gradient_.head(width) += static_cast<float>(share) * (rebuilt - given);
    return share * (rebuilt - given).square().sum();
  }

  void SetSlopes(Index i, const float* means, float factor) {
    float* slopes = slopes_.Row(i);
    std::transform(means, means + layer().outputs, slopes,
                   [=](float mean) { return factor * mean; });
    std::fill(slopes + layer().outputs, slopes + Padded(layer().outputs), 0);
  }

  const BoltzmannMachine& machine_;
  const network::ScaledRows& rows_;
  Noise noise_;
  Batch visible_;  // v above v'.
  Batch slopes_;   // -m(v) above m(v'), times the shares: one product gives both terms.
  Batch hidden_;
  Batch rebuilt_;
  Eigen::ArrayXf bias_gradient_;
};

class ContrastiveDivergence::Sum final : public BlockSum {
 public:
  explicit Sum(const ContrastiveDivergence& form) : form_(form) {}

  const Array& weights() const override { return form_.weights_; }
  double Work() const override { return 5 * static_cast<double>(form_.size()); }
  std::unique_ptr<BlockGradient> MakeGradient(Index batch) const override {
    return std::make_unique<Gradient>(form_, batch);
  }

 private:
  const ContrastiveDivergence& form_;
};

std::shared_ptr<BlockSum> ContrastiveDivergence::Blocks() const {
  return std::make_shared<Sum>(*this);
}

}  // namespace nadir::autoencoder
