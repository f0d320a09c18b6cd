#include "client/cli/row_files.h"

#include <absl/strings/match.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "client/cli/console.h"
#include "client/cli/exit_code.h"
#include "client/cli/inputs.h"
#include "client/io/atomic_file.h"
#include "client/io/csv_writer.h"
#include "client/io/libsvm_writer.h"
#include "client/io/npy_writer.h"
#include "core/completion/roles.h"
#include "core/encoding/columns.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

bool IsNpy(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".npy"); }

bool IsLibsvm(const std::string& path) {
  return std::ranges::any_of(std::array{".svm", ".libsvm", ".svmlight"}, [&](const char* ending) {
    return absl::EndsWithIgnoreCase(path, ending);
  });
}

// A file or a pipe gets labels exactly as they are, but a terminal would obey their escapes.
void MakePrintable(Dataset& table) {
  for (Column& column : table.columns) {
    column.name = Printable(column.name);
    if (auto* text = std::get_if<Text>(&column.cells)) {
      std::vector<std::string> levels;
      for (const std::string& level : text->levels) levels.push_back(Printable(level));
      text->levels = table.Own(std::move(levels));
    }
  }
}

// A matrix has no place for text.
std::vector<Values> Numbers(const Dataset& table) {
  std::vector<Values> columns;
  std::vector<std::string> left_out;
  for (const Column& column : table.columns) {
    if (const auto* values = std::get_if<Values>(&column.cells)) {
      columns.push_back(*values);
    } else {
      left_out.push_back(column.name);
    }
  }
  if (!left_out.empty()) Tell("Note: the .npy file leaves out the columns " + Listed(left_out));
  return columns;
}

// Of a model without a response, a single ignored column is taken for the label. Of several, one
// may be an id, which must not become a feature of the next solve.
std::string LabelName(const Model& model, const Dataset& input, const Arguments& arguments) {
  if (arguments.spec.data.target) return *arguments.spec.data.target;
  if (!input.response.empty()) return input.response;
  if (!model.encoding.response.empty()) return model.encoding.response;
  const std::vector<std::string>& ignored = model.spec.data.ignore;
  if (ignored.size() > 1) {
    Tell(fmt::format("Note: the features have no label; --target NAME adds one of {}",
                     Listed(ignored)));
  }
  return ignored.size() == 1 ? ignored.front() : "";
}

// Any copy that it needs goes to `input`.
absl::StatusOr<std::optional<Column>> FindLabel(const Model& model, Dataset& input,
                                                const Arguments& arguments) {
  const std::string name = LabelName(model, input, arguments);
  if (name.empty()) return std::nullopt;
  input = Respelled(std::move(input), {&name, 1});
  // The name of a response that came from a second file may be that of a feature: V1.
  const std::vector<ColumnEncoding>& columns = model.encoding.columns;
  const bool is_feature = input.IsTable() || !columns.empty()
                              ? std::ranges::count(columns, name, &ColumnEncoding::name) > 0
                              : input.Find(name) == nullptr;
  if (is_feature && !arguments.spec.data.target && !arguments.y) return std::nullopt;
  std::optional<Column> label = FindColumn(input, name, input);
  if (!label && arguments.spec.data.target)
    return Blame(InputSource(arguments).Name(), UnknownColumn(input, "target", name));
  if (label && arguments.y && NamedPosition(name)) label->name = "y";
  return label;
}

}  // namespace

absl::Status WriteTable(Dataset table, const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  if (IsNpy(path)) {
    WriteNpyColumns(Numbers(table), table.rows, file.stream());
    return file.Commit();
  }
  if (isatty(fileno(file.stream())) != 0) MakePrintable(table);
  // Commit reports a failure, with the file's name.
  WriteCsv(table, file.stream(), /*has_header=*/!HasNoHeader(table)).IgnoreError();
  return file.Commit();
}

absl::Status WriteFeatures(Dataset features, const Model& model, Dataset input,
                           const Arguments& arguments, const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(std::optional<Column> label, FindLabel(model, input, arguments));
  if (IsLibsvm(path)) {
    NADIR_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
    NADIR_RETURN_IF_ERROR(Blame(path, WriteLibsvm(features, label, file.stream())));
    return file.Commit();
  }
  if (label && !IsNpy(path)) {
    for (Column& column : features.columns) {
      if (column.name == label->name) column.name += '_';
    }
    features.columns.push_back(*std::move(label));
  } else if (label && !arguments.y) {
    Tell(fmt::format("Note: a .npy file holds the features alone; a .csv file also gets {}",
                     Quoted(label->name)));
  }
  return WriteTable(std::move(features), path);
}

}  // namespace nadir::cli
