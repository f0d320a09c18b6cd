// Matching the rows of a phenotype table to the people of a .fam file.
#pragma once

#include <absl/status/statusor.h>

#include "client/io/read.h"
#include "client/io/source.h"
#include "client/io/table_layout.h"

namespace nadir::io {

// The table's columns other than its ids, with a row for each of `people`. The ids are the columns
// named FID and IID (or ID), else the first two, else the first. `table` is a first reading of
// `source` with `options`.
absl::StatusOr<Input> AlignWithPeople(const Source& source, TableOptions options,
                                      const Dataset& table, const Dataset& people);

}  // namespace nadir::io
