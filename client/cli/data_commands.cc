// `nadir data`: the datasets that a server keeps.
#include "client/cli/attachments.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/inputs.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "client/cli/service.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

absl::StatusOr<DatasetInfo> Upload(const Arguments& arguments, const Client& client) {
  if (arguments.spec.imaging.blur.value_or("").starts_with("gaussian:")) {
    return Invalid("--blur: a Gaussian is no file to upload; give it to `nadir solve`");
  }
  NADIR_ASSIGN_OR_RETURN(Input input, Read(arguments, InputSource(arguments), arguments.spec.data));
  NADIR_RETURN_IF_ERROR(ReadAttachments(arguments.spec, input));
  ProgressLine line(arguments.quiet);
  return client.Upload(input.dataset,
                       {.name = arguments.name.value_or(DatasetLabel(*arguments.input)),
                        .on_upload = ShowUpload(arguments, line)});
}

}  // namespace

Outcome RunDataPut(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(const DatasetInfo dataset, Upload(arguments, client));
  return Succeed(arguments.json ? DatasetJson(dataset) : Printable(dataset.id) + '\n');
}

Outcome RunDataList(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(const std::vector<DatasetInfo> datasets, client.ListDatasets());
  if (arguments.json) return Succeed(DatasetsJson(datasets));
  TextTable table("<<>>><<");
  table.AddRow({"id", "name", "rows", "columns", "MB", "uploaded", "kept"});
  for (const DatasetInfo& dataset : datasets) {
    table.AddRow(
        {dataset.id, dataset.name, std::to_string(dataset.rows), std::to_string(dataset.columns),
         fmt::format("{:.1f}", static_cast<double>(dataset.bytes) / 1e6),
         LocalTime(dataset.created), dataset.temporary ? "with its job" : "until deleted"});
  }
  return Succeed(table.Render());
}

Outcome RunDataDelete(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  const std::string& id = *arguments.dataset;
  NADIR_RETURN_IF_ERROR(client.DeleteDataset(DatasetId(id).value_or(id)));
  return ExitCode::kSuccess;
}

}  // namespace nadir::cli
