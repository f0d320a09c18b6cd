#include "core/algorithms/restriction.h"

#include <algorithm>

namespace nadir {

Restriction::Restriction(const Composite& form)
    : form_(form), places_(form.design.columns()), is_member_(form.size()) {}

void Restriction::SetCandidates(const Indices& columns) {
  Indices used = members_;
  for (Index& j : used) j = form_.outputs() == 1 ? j : j % form_.design.columns();
  for (Index c = 0; c < std::ssize(columns); ++c) places_[columns[c]] = c;
  std::erase_if(
      used, [&](Index j) { return places_[j] < std::ssize(columns) && columns[places_[j]] == j; });
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  Indices merged(columns.size() + used.size());
  std::merge(columns.begin(), columns.end(), used.begin(), used.end(), merged.begin());
  candidates_ = std::move(merged);
  for (Index c = 0; c < std::ssize(candidates_); ++c) places_[candidates_[c]] = c;
}

void Restriction::Join(IndexSpan variables) {
  for (const Index variable : variables) {
    if (!is_member_[variable]) members_.push_back(variable);
    is_member_[variable] = true;
  }
  values_.conservativeResizeLike(Vector::Zero(std::ssize(members_)));
}

void Restriction::MoveTo(const Point& point) {
  Join(point.variables);
  values_ = Gather(point.Dense(form_.size()), members_);
  SetCandidates(candidates_);
}

void Restriction::UpdateGradient(const Block& slopes) {
  gradient_ = form_.design.Correlate(candidates_, slopes);
}

double Restriction::GradientAt(Index variable) const {
  const Index width = form_.design.columns();
  return variable < width ? gradient_(places_[variable], 0)
                          : gradient_(places_[variable % width], variable / width);
}

Vector Restriction::Gradient() const {
  Vector gradient(members_.size());
  for (Index s = 0; s < gradient.size(); ++s) gradient[s] = GradientAt(members_[s]);
  return gradient;
}

template <class Visit>
void Restriction::ForEachOutsider(double lambda, const Visit& visit) const {
  const Penalty& penalty = form_.penalty;
  const double l1 = penalty.shape().L1(lambda, 0);
  for (Index k = 0; k < gradient_.cols(); ++k) {
    for (Index c = 0; c < gradient_.rows(); ++c) {
      const Index j = candidates_[c];
      if (std::abs(gradient_(c, k)) < l1 && penalty.IsPenalized(j)) continue;
      const Index variable = k * form_.design.columns() + j;
      if (!is_member_[variable]) visit(variable, Slack{penalty.At(j, lambda), 0, gradient_(c, k)});
    }
  }
}

std::vector<Slack> Restriction::Slacks(double lambda) const {
  std::vector<Slack> slacks;
  slacks.reserve(members_.size() + members_.size() / 4);
  for (Index s = 0; s < values_.size(); ++s) {
    slacks.push_back(
        {form_.penalty.At(members_[s], lambda, values_[s]), values_[s], GradientAt(members_[s])});
  }
  ForEachOutsider(lambda, [&](Index /*variable*/, const Slack& slack) { slacks.push_back(slack); });
  return slacks;
}

Index Restriction::Admit(double lambda, double needed, Index most) {
  Indices admitted;
  std::vector<std::pair<double, Index>> violators;
  ForEachOutsider(lambda, [&](Index variable, const Slack& slack) {
    const double violation = std::abs(slack.term.Violation(0, slack.gradient));
    if (slack.term.IsSmoothAt(0)) {
      admitted.push_back(variable);
    } else if (violation > needed) {
      violators.emplace_back(-violation, variable);
    }
  });
  std::sort(violators.begin(), violators.end());
  for (Index k = 0; k < std::min(most, std::ssize(violators)); ++k)
    admitted.push_back(violators[k].second);
  Join(admitted);
  return std::ssize(admitted);
}

void Restriction::Prune(double lambda) {
  const double threshold = 0.85 * form_.penalty.shape().L1(lambda, 0);
  Indices kept;
  for (Index s = 0; s < values_.size(); ++s) {
    const Index variable = members_[s];
    if (values_[s] != 0 || std::abs(GradientAt(variable)) >= threshold ||
        form_.penalty.At(variable, lambda).l1 == 0) {
      kept.push_back(s);
    }
  }
  if (members_.size() - kept.size() < 16 + kept.size() / 8) return;
  for (const Index variable : members_) is_member_[variable] = false;
  for (size_t k = 0; k < kept.size(); ++k) is_member_[members_[k] = members_[kept[k]]] = true;
  members_.resize(kept.size());
  values_ = Gather(values_, kept);
}

}  // namespace nadir
