#include "client/cli/attachments.h"

#include <algorithm>
#include <filesystem>

#include "client/cli/console.h"
#include "client/cli/exit_code.h"
#include "client/cli/image_input.h"
#include "core/encoding/cells.h"
#include "core/encoding/entries.h"
#include "core/types/attachment.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

std::optional<std::string>& ValueOf(const OptionInfo& option, Spec& spec) {
  return *std::get<std::optional<std::string>*>(option.slot(spec));
}

bool IsFormula(const OptionInfo& option, std::string_view value) {
  return option.name == "blur" && value.starts_with("gaussian:");
}

// A number's place is its meaning, so a row that was passed over would move all those below it.
absl::Status CheckNoRowIsLost(const Dataset& table, const std::string& path) {
  const auto is_number = [](const Column& column) { return ParseNumber(column.name).has_value(); };
  const bool has_number = std::ranges::any_of(table.columns, is_number);
  for (const Column& column : table.columns) {
    if (column.name.starts_with('#') || (has_number && !is_number(column))) {
      return Invalid("{}: its first row holds {}; make that row all numbers, or all names", path,
                     Quoted(column.name));
    }
  }
  const std::span<const int64_t> lines = table.lines;
  for (size_t k = 2; k < lines.size() && table.columns.size() == 1; ++k) {
    const int64_t before = lines[k - 1] - lines[k - 2];
    if (lines[k] - lines[k - 1] == before) continue;
    return Invalid("{}: line {} has no number; fill it in, or delete it", path,
                   lines[k] - lines[k - 1] > before ? lines[k] - 1 : lines[k - 1] - 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<Attachment> FromTable(const Dataset& table, const std::string& path) {
  NADIR_RETURN_IF_ERROR(CheckNoRowIsLost(table, path));
  const int64_t width = std::ssize(table.columns);
  std::vector<double> numbers(table.rows * width);
  for (int64_t j = 0; j < width; ++j) {
    const Column& column = table.columns[j];
    if (const std::optional<int64_t> row = FirstNonNumber(column, {})) {
      return Invalid("{}: {}, column {} holds text; keep only numbers in the file", path,
                     table.Place(*row), Quoted(column.name));
    }
    Dataset owner;
    const std::span<const double> cells = AsNumbers(column, owner);
    for (int64_t i = 0; i < table.rows; ++i) numbers[i * width + j] = cells[i];
  }
  return Attachment{table.rows, width, false, Tensor::Of(std::move(numbers), {table.rows, width})};
}

absl::StatusOr<Attachment> FromDataset(const Dataset& data, const std::string& path) {
  if (data.IsTable()) return FromTable(data, path);
  const Values* values = StoredValues(data.matrix);
  if (values == nullptr || !data.columns.empty()) {
    return Invalid("{}: is no plain matrix; save it as .npy, a table or Matrix Market", path);
  }
  const int64_t width = data.MatrixColumns();
  const bool sparse = std::holds_alternative<SparseMatrix>(data.matrix);
  std::vector<int64_t> shape = {sparse ? Size(*values) : data.rows, sparse ? 3 : width};
  std::vector<double> numbers(shape[0] * shape[1]);
  ForEachEntry(data, [&](int64_t row, int64_t column, int64_t k) {
    if (sparse) {
      numbers[3 * k] = static_cast<double>(row);
      numbers[3 * k + 1] = static_cast<double>(column);
    }
    numbers[sparse ? 3 * k + 2 : row * width + column] = At(*values, k);
  });
  return Attachment{data.rows, width, sparse, Tensor::Of(std::move(numbers), std::move(shape))};
}

absl::Status ReadAttachment(const AttachedFile& file, Input& input) {
  NADIR_ASSIGN_OR_RETURN(const Input read, ReadInput(file.path));
  for (const std::string& note : read.notes) Tell(fmt::format("Note: {}: {}", file.path, note));
  input.files.insert(input.files.end(), read.files.begin(), read.files.end());
  const bool is_drawn_kernel = file.option->name == "blur" && IsImage(read.dataset);
  NADIR_ASSIGN_OR_RETURN(const Attachment attachment,
                         is_drawn_kernel ? KernelFromPicture(read.dataset, file.path)
                                         : FromDataset(read.dataset, file.path));
  Attach(attachment, file.option->name, input.dataset.annex);
  return absl::OkStatus();
}

}  // namespace

std::vector<AttachedFile> AttachedFiles(const Spec& spec) {
  std::vector<AttachedFile> files;
  Spec copy = spec;
  for (const OptionInfo& option : Options()) {
    if (!option.NamesFile() || !option.IsSet(spec)) continue;
    const std::string& value = *ValueOf(option, copy);
    if (!IsFormula(option, value)) files.push_back({&option, value});
  }
  return files;
}

void KeepBaseNames(Spec& spec) {
  for (const AttachedFile& file : AttachedFiles(spec)) {
    const std::string name = std::filesystem::path(file.path).filename();
    ValueOf(*file.option, spec) = IsFormula(*file.option, name) ? "./" + name : name;
  }
}

absl::Status ReadAttachments(const Spec& spec, Input& input) {
  for (const AttachedFile& file : AttachedFiles(spec)) {
    if (const absl::Status status = ReadAttachment(file, input); !status.ok()) {
      const bool names_flag = status.message().find(" --") != absl::string_view::npos;
      return Invalid("{}: {}{}", file.option->Flag(), Explain(status),
                     names_flag ? " (such flags are for INPUT alone; for this file, put a line of "
                                  "names above the numbers, or save it as .npy)"
                                : "");
    }
    NADIR_RETURN_IF_ERROR(FindAttachment(input.dataset.annex, file.option->name).status());
  }
  return absl::OkStatus();
}

}  // namespace nadir::cli
