// The graphical lasso under the driver: it splits the problem at each lambda, and steps a method
// on every component that is not solved yet.
#pragma once

#include "core/driver/driver.h"
#include "core/graphical/method.h"

namespace nadir::graphical {

// Its point is the best positive definite matrix that it has checked, in the problem's units, as
// the parts of ToAnnex. The point carries its certificate, which costs as much as a step or more.
class ByComponent final : public Algorithm {
 public:
  // Keeps views of its arguments.
  ByComponent(const Problem& problem, const Spec& spec, const Monitor& monitor);
  ~ByComponent() override;

  // The next Begin starts from X, which was meant for `lambda` and has taken `steps` towards it.
  void StartFrom(Graph x, double lambda, int64_t steps);
  // Checks every iterate, for a full trace.
  void CheckEveryStep() { checks_every_step_ = true; }

  void Begin(std::span<const Goal> goals) override;
  StepResult Step() override;
  Point point() const override;
  bool MayDiverge() const override;

  static Certificate CertificateOf(const Point& point);

 private:
  struct Part;

  template <class Visit>
  void ForEachOpenPart(const Visit& visit) const;
  void Enter(Part& part) const;
  void Check(Part& part) const;
  void Conclude() const;
  bool HasOptimum() const;
  Graph Best() const;
  Certificate Total() const;

  const Problem& problem_;
  const Spec& spec_;
  const Monitor& monitor_;
  bool checks_every_step_ = false;
  std::optional<Graph> start_;
  double start_lambda_ = 0;
  Goal goal_;
  int64_t steps_ = 0;
  mutable std::optional<bool> has_optimum_;  // At the goal, once it is known.
  std::vector<std::unique_ptr<Part>> parts_;
};

// solver.algorithm, or what "auto" stands for.
std::string AlgorithmName(const Spec& spec);

}  // namespace nadir::graphical
