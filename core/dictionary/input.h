// A dataset as the rows of a dictionary problem.
#pragma once

#include "core/dictionary/signals.h"

namespace nadir::dictionary {

struct Input {
  Encoding encoding;
  Signals signals;
  std::vector<std::string> notes;
};

// The levels and means of `known` hold, unless it is null.
absl::StatusOr<Input> ReadInput(const Spec& spec, const Dataset& dataset, const Encoding* known);

}  // namespace nadir::dictionary
