#pragma once

#include <functional>

#include "core/linalg/parallel.h"
#include "core/losses/ranged_loss.h"

namespace nadir {

// A loss on many rows as the sum of the same loss on slices of them. Threads share the slices, and
// a slice's temporaries stay in cache.
class SlicedLoss final : public RangedLoss {
 public:
  using Factory = std::function<std::unique_ptr<Loss>(Array response, Array weights)>;

  SlicedLoss(Array response, Array weights, const Factory& make)
      : RangedLoss(std::move(response), std::move(weights)),
        constant_(make(this->response(), this->weights())->BestConstant()) {
    for (Index first = 0; first < rows(); first += kSlice) {
      const Index size = std::min(kSlice, rows() - first);
      slices_.push_back(
          make(this->response().segment(first, size), this->weights().segment(first, size)));
    }
  }

  Index outputs() const override { return constant_.size(); }
  Vector BestConstant() const override { return constant_; }

  Array RowValues(const Block& scores, Block* slopes) const override {
    Array values(rows());
    if (slopes != nullptr) slopes->resize(rows(), outputs());
    Map(scores, [&](const Loss& slice, const Block& part, Index first) {
      Block own;
      values.segment(first, part.rows()) = slice.RowValues(part, slopes ? &own : nullptr);
      if (slopes != nullptr) slopes->middleRows(first, part.rows()) = own;
      return 0.0;
    });
    return values;
  }

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    return dynamic_cast<const RangedLoss&>(*slices_[first / kSlice])
        .RowValuesFrom(first % kSlice, scores, slopes);
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    return slices_[0]->RowSlopes(y, z, slopes);
  }

  Curvature CurvatureAt(const Block& scores, double caution) const override {
    Curvature whole{Block(rows(), outputs()), Block(outputs() > 1 ? rows() : 0, outputs())};
    Map(scores, [&](const Loss& slice, const Block& part, Index first) {
      const Curvature own = slice.CurvatureAt(part, caution);
      whole.diagonal.middleRows(first, part.rows()) = own.diagonal;
      if (outputs() > 1) whole.coupling.middleRows(first, part.rows()) = own.coupling;
      return 0.0;
    });
    return whole;
  }

  Block Prox(const Block& v, double rho) const override {
    Block z(rows(), outputs());
    Map(v, [&](const Loss& slice, const Block& part, Index first) {
      z.middleRows(first, part.rows()) = slice.Prox(part, rho);
      return 0.0;
    });
    return z;
  }

  double Conjugate(const Block& duals) const override {
    return Map(duals,
               [](const Loss& slice, const Block& part, Index) { return slice.Conjugate(part); })
        .sum();
  }

  double LargestScale(const Block& duals) const override {
    return Map(duals,
               [](const Loss& slice, const Block& part, Index) { return slice.LargestScale(part); })
        .minCoeff();
  }

  Array Gains(const Block& direction) const override {
    if (slices_[0]->Gains(direction.topRows(kSlice)).size() == 0) return {};
    Array gains(direction.size());
    Map(direction, [&](const Loss& slice, const Block& part, Index first) {
      gains.segment(first * outputs(), part.size()) = slice.Gains(part);
      return 0.0;
    });
    return gains;
  }

 private:
  Index rows() const { return response().size(); }

  // What `visit` returns for each slice, given its rows of `block` and the first of them.
  Array Map(const Block& block,
            absl::FunctionRef<double(const Loss&, const Block&, Index)> visit) const {
    Array results(slices_.size());
    const int parts = PartsFor(20 * static_cast<double>(block.size()));
    ForEachPart(parts, [&](int part) {
      for (Index s = results.size() * part / parts; s < results.size() * (part + 1) / parts; ++s) {
        const Loss& slice = *slices_[s];
        results[s] =
            visit(slice, block.middleRows(s * kSlice, slice.response().size()), s * kSlice);
      }
    });
    return results;
  }

  Vector constant_;
  std::vector<std::unique_ptr<Loss>> slices_;
};

}  // namespace nadir
