#include "core/kernel/working_set.h"

#include <algorithm>
#include <functional>

namespace nadir::kernel {
namespace {

constexpr int kRounds = 4;

// The positions of up to `count` of the largest entries of sign * pulls, all above 0.
Indices Strongest(const Vector& pulls, double sign, Index count) {
  // A sample gives a level that about twice as many reach.
  constexpr Index kSampleRank = 16;
  std::vector<double> sample(kSampleRank + 1, std::numeric_limits<double>::min());
  for (Index i = 0; i < pulls.size() && count > 0; i += 2 * count / kSampleRank + 1) {
    if (sign * pulls[i] > 0) sample.push_back(sign * pulls[i]);
  }
  std::nth_element(sample.begin(), sample.begin() + kSampleRank, sample.end(), std::greater());
  const double level = sample[kSampleRank];
  Indices found;
  const double* entries = pulls.data();
  for (Index i = 0, size = count > 0 ? pulls.size() : 0; i < size; ++i) {
    if (sign * entries[i] >= level) found.push_back(i);
  }
  const auto is_stronger = [&](Index a, Index b) { return sign * entries[a] > sign * entries[b]; };
  if (count < std::ssize(found)) {
    std::nth_element(found.begin(), found.begin() + count, found.end(), is_stronger);
    found.resize(count);
  }
  return found;
}

// How hard each variable is pulled in a direction in which it can move.
Vector Pulls(const Box& box, double level) {
  Vector pulls(box.size());
  const double *gradient = box.gradient.data(), *beta = box.beta.data();
  const double *lower = box.lower.data(), *upper = box.upper.data();
  double* __restrict to = pulls.data();
  for (Index i = 0, size = box.size(); i < size; ++i) {
    const double pull = gradient[i] - level, low = lower[i], high = upper[i];
    to[i] = beta[i] != (pull > 0 ? high : low) ? pull : 0;
  }
  return pulls;
}

// With an unbounded variable that has no effect, a fixed sum is no constraint.
void AddSlackVariable(Box& box) {
  const Index size = box.size();
  for (Vector* entries : {&box.beta, &box.gradient, &box.lower, &box.upper, &box.ridge}) {
    entries->conservativeResize(size + 1);
    (*entries)[size] = 0;
  }
  box.lower[size] = -kInfinity;
  box.upper[size] = kInfinity;
  box.has_intercept = true;
}

}  // namespace

Indices ChooseWorkingSet(const Box& box, const Box::Standing& standing, IndexSpan last,
                         Index size) {
  if (box.size() <= size) return Consecutive(box.size());
  Vector pulls = Pulls(box, standing.intercept);
  Indices kept;
  for (const Index i : last) {
    if (!box.IsFree(i) || std::ssize(kept) >= size / 2) continue;
    kept.push_back(i);
    pulls[i] = 0;
  }
  const Index room = size - std::ssize(kept);
  Indices chosen = Strongest(pulls, 1, room / 2);
  const Indices falling = Strongest(pulls, -1, room - std::ssize(chosen));
  if (std::ssize(falling) < room / 2) chosen = Strongest(pulls, 1, room - std::ssize(falling));
  chosen.insert(chosen.end(), falling.begin(), falling.end());
  chosen.insert(chosen.end(), kept.begin(), kept.end());
  return chosen;
}

template <class Real>
Effort SolveWorkingSet(MatrixOf<Real>& matrix, Box& box, double tolerance) {
  const Index size = box.size();
  for (Index i = 0; i < size; ++i) matrix(i, i) += static_cast<Real>(box.ridge[i]);
  if (!box.has_intercept) AddSlackVariable(box);
  // Ten steps a variable are plenty, unless the matrix is ill conditioned.
  double allowance = 10.0 * static_cast<double>(size * (size + 200));
  Effort effort = TakePairSteps(matrix, box, tolerance, allowance);
  if constexpr (std::is_same_v<Real, double>) {
    for (int round = 0; round < 2 * kRounds && !effort.has_converged; ++round) {
      const bool is_newton = round % 2 == 0;
      if (is_newton) allowance *= 2;
      const Effort more = is_newton ? TakeNewtonSteps(matrix, box, tolerance, 4 * allowance)
                                    : TakePairSteps(matrix, box, tolerance, allowance);
      effort = {effort.cycles + more.cycles, more.has_converged};
    }
  }
  box.beta.conservativeResize(size);
  return effort;
}

template Effort SolveWorkingSet(MatrixOf<float>&, Box&, double);
template Effort SolveWorkingSet(MatrixOf<double>&, Box&, double);

}  // namespace nadir::kernel
