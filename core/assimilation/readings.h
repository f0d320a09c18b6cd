// INPUT's rows: the value of one variable at one step.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/spec.h"

namespace nadir::assimilation {

inline constexpr int64_t kMaxSteps = 1'000'000;

struct Reading {
  int32_t step = -1;  // Negative for a row that --missing drop leaves out.
  int32_t index = 0;
  double value = 0;
  double weight = 1;  // 1 / sigma.
};

struct Readings {
  std::vector<Reading> rows;
  bool has_own_sigmas = false;
  std::vector<std::string> notes;
};

enum class Needed { kPlaces, kValues, kValuesAndSigmas };

// One for each row of the dataset, for a state of `size` variables.
absl::StatusOr<Readings> ReadReadings(const Spec& spec, const Dataset& dataset, int64_t size,
                                      Needed needed);

// The largest step that the dataset names, from 0 to kMaxSteps, whatever its faults.
int64_t LastStep(const Spec& spec, const Dataset& dataset);

}  // namespace nadir::assimilation
