// Text columns that are numbers as people write them: 1,234.5 or 1.234,5 or 1 234.
#pragma once

#include <absl/status/status.h>

#include "client/io/table_rows.h"

namespace nadir::io {

// Turns such columns into numbers and settles the layout's decimal mark. Refuses a table that
// could mean either mark or that uses both, and a column in two units.
absl::Status ReadWrittenNumbers(const Source& source, TableLayout& layout, ParsedTable& table);

}  // namespace nadir::io
