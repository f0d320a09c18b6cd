// A point of a Composite, restricted twice: the gradient is known only on the candidate columns,
// and only the member variables, all within those columns, may be other than 0.
#pragma once

#include "core/forms/composite.h"
#include "core/forms/slack.h"

namespace nadir {

class Restriction {
 public:
  explicit Restriction(const Composite& form);

  const Indices& candidates() const { return candidates_; }
  // Members keep their order, and new ones join at the end.
  const Indices& members() const { return members_; }
  const Vector& values() const { return values_; }
  Point point() const { return Point::Of(members_, values_); }

  // The members' columns are added to the rising `columns`. The gradient must then be renewed, as
  // it must after MoveTo.
  void SetCandidates(const Indices& columns);
  void MoveTo(const Point& point);
  void SetValues(Vector values) { values_ = std::move(values); }
  void UpdateGradient(const Block& slopes);
  // From the gradient on all columns.
  void TakeGradient(const ConstBlockRef& whole) { gradient_ = whole(candidates_, Eigen::all); }

  // Admits every candidate whose term is smooth at 0, and of the others up to `most` whose
  // violation at `lambda` exceeds `needed`, worst first. Returns how many.
  Index Admit(double lambda, double needed, Index most);
  // Dismisses the members at 0 that are well within their L1 weights, if there are many.
  void Prune(double lambda);

  // On the members.
  Vector Gradient() const;
  // The members in order, and then the other candidates that are not within their L1 weights.
  std::vector<Slack> Slacks(double lambda) const;

 private:
  double GradientAt(Index variable) const;
  void Join(IndexSpan variables);
  // Calls visit(variable, slack) for the candidates that are neither members nor within their L1
  // weights.
  template <class Visit>
  void ForEachOutsider(double lambda, const Visit& visit) const;

  Composite form_;
  Indices candidates_;  // Rising.
  Indices places_;      // Each column's position among the candidates, if it is one.
  Block gradient_;      // A row for each candidate, and a column for each output.
  Indices members_;
  Vector values_;
  std::vector<bool> is_member_;
};

}  // namespace nadir
