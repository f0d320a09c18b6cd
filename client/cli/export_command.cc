// `nadir export`: a model's arrays as files.
#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <numeric>

#include "client/cli/commands.h"
#include "client/cli/feature_names.h"
#include "client/cli/graph_presentation.h"
#include "client/cli/inputs.h"
#include "client/cli/interrupt.h"
#include "client/cli/layout.h"
#include "client/cli/outputs.h"
#include "client/cli/presentation.h"
#include "client/io/atomic_file.h"
#include "client/io/csv_writer.h"
#include "client/io/npy_writer.h"
#include "core/api/export.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

namespace fs = std::filesystem;

struct ExportedFile {
  std::string name;
  std::string shape;  // "100 x 784"
  std::function<void(std::FILE*, const std::stop_token&)> write;
  // Set for a name that users also give their data: only a file that starts so may be replaced.
  std::string opening;
};

// Stops early when the stream has failed, or on request.
void ForEachRow(const ExportedArray& array, std::FILE* stream, const std::stop_token& stop,
                const std::function<void(std::span<const double>)>& write) {
  const int64_t rows =
      std::accumulate(array.shape.begin(), array.shape.end() - 1, int64_t{1}, std::multiplies());
  std::vector<double> values(array.shape.back());
  for (int64_t row = 0; row < rows && std::ferror(stream) == 0 && !stop.stop_requested(); ++row) {
    array.fill_row(row, values);
    write(values);
  }
}

void WriteNpy(const ExportedArray& array, std::FILE* stream, const std::stop_token& stop) {
  WriteNpyHeader(array.shape, stream);
  ForEachRow(array, stream, stop,
             [&](std::span<const double> row) { WriteNpyValues(row, stream); });
}

// A vector is one column under its own name. Columns without names get no header.
void WriteTable(const ExportedArray& array, const Encoding& encoding, std::FILE* stream,
                const std::stop_token& stop) {
  CsvWriter csv(stream);
  const FeatureNames feature_name(encoding);
  const bool has_names = array.last_axis_is_features || !array.columns.empty();
  const bool is_column = array.shape.size() == 1 && !has_names;
  if (is_column) csv.AddText(array.name);
  for (int64_t j = 0; has_names && j < array.shape.back(); ++j) {
    csv.AddText(array.last_axis_is_features ? feature_name(j) : array.columns.at(j));
  }
  if (is_column || has_names) csv.EndRow();
  ForEachRow(array, stream, stop, [&](std::span<const double> row) {
    for (const double value : row) {
      csv.AddNumber(value);
      if (is_column) csv.EndRow();
    }
    if (!is_column) csv.EndRow();
  });
}

ExportedFile NameList(std::string file, const char* header, int64_t count,
                      const std::function<std::string(int64_t)>& name) {
  return {std::move(file), std::to_string(count),
          [=](std::FILE* stream, const std::stop_token&) {
            CsvWriter csv(stream);
            csv.AddText(header).EndRow();
            for (int64_t i = 0; i < count; ++i) csv.AddText(name(i)).EndRow();
          },
          fmt::format("{}\n", header)};
}

std::vector<ExportedFile> ListFiles(const Model& model, bool as_csv) {
  const Encoding& encoding = model.encoding;
  std::vector<ExportedFile> files;
  for (const ExportedArray& array : ExportArrays(model)) {
    files.push_back(
        {array.name + (as_csv ? ".csv" : ".npy"), fmt::to_string(fmt::join(array.shape, " x ")),
         [=, &encoding](std::FILE* stream, const std::stop_token& stop) {
           as_csv ? WriteTable(array, encoding, stream, stop) : WriteNpy(array, stream, stop);
         }});
  }
  for (const auto& entry : PresentationOf(model).Tables(model)) {
    const Dataset& table = entry.second;
    files.push_back({entry.first + ".csv", fmt::format("{} x {}", table.rows, table.columns.size()),
                     [table](std::FILE* stream, const std::stop_token&) {
                       WriteCsv(table, stream).IgnoreError();  // Commit reports it.
                     },
                     table.columns.front().name + (table.columns.size() > 1 ? "," : "\n")});
  }
  if (encoding.features > 0) {
    files.push_back(NameList("features.csv", "feature", encoding.features, FeatureNames(encoding)));
  }
  if (!encoding.labels.empty()) {
    files.push_back(NameList("classes.csv", "class", std::ssize(encoding.labels),
                             [&encoding](int64_t k) { return encoding.labels[k]; }));
  }
  return files;
}

}  // namespace

Outcome RunExport(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(Model model, LoadModel(*arguments.model));
  NADIR_RETURN_IF_ERROR(ApplyGraphFlags(arguments, model));
  const fs::path folder = *arguments.folder;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    return Invalid("--to: cannot make the folder {}: {}", folder.string(), error.message());
  }
  const std::vector<ExportedFile> files = ListFiles(model, arguments.export_format == "csv");
  for (const ExportedFile& file : files) {
    NADIR_RETURN_IF_ERROR(CheckOutputPath(folder / file.name, NamedInputs(arguments)));
    NADIR_RETURN_IF_ERROR(CheckReplacesOnly(folder / file.name, file.opening, "from an export"));
  }

  const Interrupt interrupt({SIGINT, SIGTERM});  // So that no half-written file stays behind.
  TextTable listing("<<");
  for (const ExportedFile& file : files) {
    NADIR_ASSIGN_OR_RETURN(AtomicFile output, AtomicFile::Create(folder / file.name));
    file.write(output.stream(), interrupt.token());
    if (interrupt.requested()) return ExitCode::kInterrupted;
    NADIR_RETURN_IF_ERROR(output.Commit());
    listing.AddRow({folder / file.name, file.shape});
  }
  return Succeed(listing.Render());
}

}  // namespace nadir::cli
