// Writing a table of numbers as LIBSVM rows, which leave out the zeros.
#pragma once

#include <absl/status/status.h>

#include <cstdio>
#include <optional>

#include "core/types/dataset.h"

namespace nadir {

// Every column of `features` holds numbers. Refuses a missing number, and a label that is not one
// word. A failure to write stays on the stream, where AtomicFile::Commit finds it.
absl::Status WriteLibsvm(const Dataset& features, const std::optional<Column>& labels,
                         std::FILE* stream);

}  // namespace nadir
