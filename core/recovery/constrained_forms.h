// The toolbox's forms of the recovery problems. Lambda plays no part in them.
#pragma once

#include "core/forms/forms.h"
#include "core/recovery/constrained.h"

namespace nadir {

class ConstrainedForms final : public Forms {
 public:
  explicit ConstrainedForms(const Constrained& problem) : problem_(problem) {}

  // The last variable is the unused intercept, which stays at 0.
  Index size() const override { return problem_.form.size(); }

  std::shared_ptr<EquationsForm> Equations() const override;
  std::shared_ptr<ProximalForm> Proximal() const override;
  std::shared_ptr<SaddleForm> Saddle() const override;
  std::shared_ptr<SplitForm> Split() const override;
  std::shared_ptr<SplitForm> SmoothSplit() const override;
  std::shared_ptr<EqualityForm> Equality() const override;

 private:
  const Constrained& problem_;
};

}  // namespace nadir
