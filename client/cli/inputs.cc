#include "client/cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cli/attachments.h"
#include "client/cli/console.h"
#include "client/cli/exit_code.h"
#include "core/api/solve.h"
#include "core/encoding/cells.h"
#include "core/types/catalogue.h"
#include "core/types/rating_names.h"
#include "core/types/status.h"
#include "proto/model_file.h"

namespace nadir::cli {
namespace {

constexpr std::string_view kDatasetPrefix = "dataset:";

std::string FileName(const std::string& path) { return path == "-" ? "standard input" : path; }

// Whether reading `label` as a number would keep its spelling, as for 2 but not for 02 or yes.
bool IsPlainNumber(const std::string& label) {
  const std::optional<double> number = ParseNumber(label);
  return number && fmt::to_string(*number) == label;
}

// Ids keep their spelling and all their digits. The empty name keeps a column of row names.
std::vector<std::string> TextColumns(const ProblemInfo* problem, const DataOptions& data) {
  const auto takes = [&](const char* option) {
    return problem != nullptr && problem->Takes(option);
  };
  std::vector<std::string> names = data.categorical;
  const auto add = [&](const std::optional<std::string>& name, RatingRole role) {
    if (name) {
      names.push_back(*name);
    } else if (takes("rows")) {
      names.insert(names.end(), WellKnownNames(role).begin(), WellKnownNames(role).end());
    }
  };
  add(data.rows, RatingRole::kRows);
  add(data.columns, RatingRole::kColumns);
  if (takes("rows")) names.emplace_back();
  if (takes("query")) names.push_back(data.query.value_or(kDefaultQueryColumn));
  return names;
}

}  // namespace

std::string Source::Name() const {
  return FileName(path) + (response_path ? " with " + FileName(*response_path) : "");
}

std::optional<std::string> DatasetId(const std::string& input) {
  if (!input.starts_with(kDatasetPrefix)) return std::nullopt;
  return input.substr(kDatasetPrefix.size());
}

absl::StatusOr<Input> Read(const Arguments& arguments, const Source& source,
                           const DataOptions& data) {
  if (DatasetId(source.path)) {
    return Invalid(
        "{}: a server's dataset can be the INPUT of solve, submit and compare only; name a file",
        source.path);
  }
  if (arguments.header && arguments.no_header) {
    return Invalid("--header and --no-header contradict each other; give only one");
  }
  const std::vector<std::string> named = NamedInputs(arguments);
  if (std::count(named.begin(), named.end(), "-") > 1) {
    return Invalid("standard input can be read only once; give - for one file alone");
  }
  const ProblemInfo* problem = FindProblem(arguments.problem.value_or(""));
  ReadOptions options{.format = arguments.format,
                      .text_columns = TextColumns(problem, data),
                      .response_path = source.response_path,
                      .target = data.target};
  options.allows_channels = problem == nullptr || problem->family == Family::kImaging;
  if (arguments.header || arguments.no_header) options.header = arguments.header;
  if (arguments.decimal) {
    options.decimal = arguments.decimal == "comma" || arguments.decimal == "," ? ',' : '.';
  }
  NADIR_ASSIGN_OR_RETURN(Input input, ReadInput(source.path, options));
  for (const std::string& note : input.notes) Tell("Note: " + note);
  return input;
}

absl::StatusOr<Input> ReadFor(const Model& model, const Arguments& arguments) {
  const Encoding& encoding = model.encoding;
  DataOptions data = model.spec.data;
  if (arguments.spec.data.target) data.target = arguments.spec.data.target;
  for (const ColumnEncoding& column : encoding.columns) {
    if (!column.levels.empty()) data.categorical.push_back(column.name);
  }
  if (!std::all_of(encoding.labels.begin(), encoding.labels.end(), IsPlainNumber)) {
    data.categorical.push_back(encoding.response);
  }
  // A header of numbers, such as wavelengths, looks like data, but the model knows better.
  const auto is_named_by_number = [](const ColumnEncoding& column) {
    return ParseNumber(column.name).has_value();
  };
  Arguments reading = arguments;
  reading.problem = model.spec.problem;
  reading.header = arguments.header || (!arguments.no_header &&
                                        std::any_of(encoding.columns.begin(),
                                                    encoding.columns.end(), is_named_by_number));
  return Read(reading, InputSource(arguments), data);
}

absl::StatusOr<Model> LoadModel(const std::string& path) {
  NADIR_ASSIGN_OR_RETURN(Model model, ReadModelFile(path));
  if (const absl::Status status = CheckModel(model); !status.ok()) {
    return Invalid("{}: {}", path, Explain(status));
  }
  return model;
}

std::vector<std::string> NamedInputs(const Arguments& arguments) {
  std::vector<std::string> paths;
  for (const Arguments::Word& path : {arguments.input, arguments.y, arguments.test,
                                      arguments.test_y, arguments.model, arguments.warm_start}) {
    if (path) paths.push_back(*path);
  }
  for (const AttachedFile& file : AttachedFiles(arguments.spec)) paths.push_back(file.path);
  return paths;
}

}  // namespace nadir::cli
