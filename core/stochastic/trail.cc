#include "core/stochastic/trail.h"

#include "core/stochastic/carry_on.h"
#include "core/types/online_state.h"

namespace nadir {
namespace {

constexpr const char* kLag = "variables/lag";
constexpr const char* kSquares = "variables/squares";
constexpr const char* kMoments[] = {"variables/moment 1", "variables/moment 2"};
constexpr const char* kSchedule = "schedule";
constexpr const char* kMostTerms = "most terms";

}  // namespace

SolverState ToState(const Trail& trail, const Calibration& calibration, double lambda) {
  const SumScales& scales = calibration.scales;
  SolverState state = {
      {kStepCount, {trail.visits}},
      {kMostTerms, {calibration.most_terms}},
      {kSchedule,
       {lambda, trail.passes, scales.loss, scales.bend, calibration.joint, calibration.caution}}};
  const auto store = [&](const char* name, const Vector& values) {
    state[name].assign(values.begin(), values.isZero(0) ? values.begin() : values.end());
  };
  store(kLag, trail.lag);
  store(kSquares, scales.squares);
  for (size_t m = 0; m < trail.moments.size(); ++m) store(kMoments[m], trail.moments[m]);
  return state;
}

bool FromState(const SolverState& state, double lambda, Trail& trail, Calibration& calibration) {
  const auto read = [&](const char* name, Index size) -> Vector {
    return AsVector(StoredArray(state, name, size));
  };
  const Index size = trail.point.size();
  const Vector count = read(kStepCount, 1);
  const Vector schedule = read(kSchedule, 6);
  const Vector squares = read(kSquares, size);
  if (count.size() == 0 || schedule.size() == 0 || squares.size() == 0) return false;
  if (schedule[0] != lambda && !state.contains(kKeepsSchedule)) return false;
  if (std::min({count[0], schedule.minCoeff(), squares.minCoeff()}) < 0 ||
      std::max(count[0], schedule[1]) > 0x1p53 || schedule[3] == 0 || schedule[5] < 1) {
    return false;
  }
  trail.visits = count[0];
  trail.passes = schedule[1];
  calibration = {{schedule[2], schedule[3], squares}, schedule[4], schedule[5]};
  if (const Vector most = read(kMostTerms, 1); most.size() > 0) calibration.most_terms = most[0];
  if (const Vector lag = read(kLag, size); lag.size() > 0) trail.lag = lag;
  for (size_t m = 0; m < trail.moments.size(); ++m) trail.moments[m] = read(kMoments[m], size);
  return true;
}

}  // namespace nadir
