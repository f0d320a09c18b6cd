// The toolbox's forms of F(Z x) + g(x).
#pragma once

#include "core/forms/composite.h"
#include "core/forms/forms.h"

namespace nadir {

class CompositeForms final : public Forms {
 public:
  explicit CompositeForms(const Composite& form) : form_(form) {}

  Index size() const override { return form_.size(); }

  std::shared_ptr<FiniteSum> Sum() const override;
  std::shared_ptr<SmoothForm> Smooth() const override;
  std::shared_ptr<ProximalForm> Proximal() const override;
  std::shared_ptr<ResidualForm> Residuals() const override;
  std::shared_ptr<CoordinateForm> Coordinates() const override;
  std::shared_ptr<SaddleForm> Saddle() const override;
  std::shared_ptr<SplitForm> Split() const override;
  std::shared_ptr<SplitForm> SmoothSplit() const override;
  std::shared_ptr<EqualityForm> Equality() const override;

 private:
  Composite form_;
};

}  // namespace nadir
