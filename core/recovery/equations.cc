// linear-system as a set of equations.
#include "core/forms/equations.h"

#include "core/recovery/constrained_forms.h"

namespace nadir {
namespace {

class SystemEquations final : public EquationsForm {
 public:
  explicit SystemEquations(const Constrained& problem)
      : design_(problem.form.design), y_(problem.y) {}

  const Vector& y() const override { return y_; }
  double Entries() const override { return design_.Entries(Consecutive(design_.ones())); }
  std::unique_ptr<Rows> ReadRows() const override { return MakeRows(design_); }
  Vector Combine(const Vector& z) const override {
    Vector x = design_.Correlate(z);
    x[design_.ones()] = 0;
    return x;
  }

 private:
  const Design& design_;
  const Vector& y_;
};

}  // namespace

std::shared_ptr<EquationsForm> ConstrainedForms::Equations() const {
  return std::make_shared<SystemEquations>(problem_);
}

}  // namespace nadir
