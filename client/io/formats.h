// The reader of each format. They fill in all of Input but the file that they are given.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "client/io/read.h"
#include "client/io/source.h"
#include "client/io/table_layout.h"

namespace nadir::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kBedMagic = "\x6c\x1b";

absl::StatusOr<Input> ReadTable(const Source& source, const TableOptions& options);
absl::StatusOr<Input> ReadLibsvm(const Source& source);
absl::StatusOr<Input> ReadNpy(const Source& source, bool allows_channels);
absl::StatusOr<Input> ReadImage(const Source& source);
absl::StatusOr<Input> ReadMatrixMarket(const Source& source);
// The .bim and .fam files lie beside `bed`.
absl::StatusOr<Input> ReadPlink(const Source& bed);

bool LooksLikeImage(const Source& source);
bool LooksLikeLibsvm(std::string_view text);
bool LooksLikeMatrixMarket(std::string_view text);

// Reads `source` as `options.format`, or else as the format that its content or name tells.
absl::StatusOr<Input> ReadSource(const Source& source, TableOptions options);

// Applies PLINK's codes for a missing phenotype to a column of numbers: -9, and 0 among cases (2)
// and controls (1).
void MarkMissingPhenotypes(Column& column, Input& input);

// Joins the file `options.response_path` to `input`.
absl::Status JoinResponse(const ReadOptions& options, Input& input);

}  // namespace nadir::io
