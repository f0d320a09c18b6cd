#include "server/jobs/service.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/jobs/fingerprint.h"

namespace nadir {
namespace {

constexpr size_t kMaxSpecBytes = size_t{1} << 20;
constexpr int kMaxPageSize = 1000;

absl::StatusOr<PageRequest> ReadPage(const v1::ListRequest& request) {
  PageRequest page;
  if (request.page_size() < 0) return Invalid("page_size: must not be negative");
  if (request.page_size() > 0) page.size = std::min(request.page_size(), kMaxPageSize);
  if (!request.page().empty() && !absl::SimpleAtoi(request.page(), &page.before)) {
    return Invalid("page: must be empty, or the next_page of an earlier response");
  }
  return page;
}

v1::InputKind KindOf(const Dataset& dataset) {
  if (std::holds_alternative<DenseMatrix>(dataset.matrix)) return v1::INPUT_KIND_DENSE;
  if (std::holds_alternative<SparseMatrix>(dataset.matrix)) return v1::INPUT_KIND_SPARSE;
  return dataset.IsTable() ? v1::INPUT_KIND_TABLE : v1::INPUT_KIND_GENOTYPES;
}

// Everything but the hash.
v1::Dataset DescribeDataset(const Dataset& dataset, const std::string& id,
                            const std::string& name) {
  v1::Dataset info;
  info.set_id(id);
  info.set_name(name);
  info.set_kind(KindOf(dataset));
  info.set_rows(dataset.rows);
  info.set_columns(dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns());
  info.set_bytes(ArrayBytes(dataset));
  *info.mutable_created() = ToProto(absl::Now());
  return info;
}

JobRecord NewRecord(const v1::SubmitJobRequest& request, const v1::Dataset& dataset) {
  JobRecord record;
  v1::Job& job = *record.mutable_job();
  job.set_id(RandomId(kIdDigits));
  *job.mutable_spec() = request.spec();
  job.set_dataset(dataset.id());
  job.set_key(request.key());
  job.set_priority(request.priority());
  record.set_identity(!request.key().empty()          ? "key:" + request.key()
                      : !request.request_id().empty() ? "request:" + request.request_id()
                                                      : "job:" + job.id());
  if (!dataset.sha256().empty()) record.set_fingerprint(Fingerprint(request, dataset));
  return record;
}

}  // namespace

absl::Status CheckLabel(std::string_view field, std::string_view text) {
  if (text.size() <= kMaxLabelBytes) return absl::OkStatus();
  return Invalid("{}: has {} bytes, and the most is {}", field, text.size(), kMaxLabelBytes);
}

absl::Status Service::CheckSubmission(const v1::SubmitJobRequest& request) const {
  NADIR_RETURN_IF_ERROR(CheckMessage(request));
  NADIR_RETURN_IF_ERROR(CheckLabel("key", request.key()));
  NADIR_RETURN_IF_ERROR(CheckLabel("request_id", request.request_id()));
  NADIR_RETURN_IF_ERROR(CheckLabel("dataset_name", request.dataset_name()));
  if (request.spec().ByteSizeLong() > kMaxSpecBytes) {
    return Invalid("spec: is over the limit of {} MiB", kMaxSpecBytes >> 20);
  }
  NADIR_RETURN_IF_ERROR(CheckSpec(FromProto(request.spec())));
  return request.warm_start().empty() ? absl::OkStatus()
                                      : ReadWarmStart(request.warm_start()).status();
}

absl::StatusOr<Model> Service::ReadWarmStart(const std::string& bytes) const {
  absl::StatusOr<Model> model = ParseModel(bytes);
  const absl::Status sound = model.ok() ? options_.solver.check_model(*model) : model.status();
  if (!sound.ok()) return Invalid("warm_start: {}", std::string(sound.message()));
  return model;
}

absl::Status Service::Validate(const v1::SubmitJobRequest& request, const Dataset& dataset) const {
  if (options_.solver.validate == nullptr) return absl::OkStatus();
  const Spec spec = FromProto(request.spec());
  if (request.warm_start().empty()) return options_.solver.validate(spec, dataset, nullptr);
  NADIR_ASSIGN_OR_RETURN(const Model warm_start, ReadWarmStart(request.warm_start()));
  return options_.solver.validate(spec, dataset, &warm_start);
}

absl::StatusOr<v1::Job> Service::Submit(const v1::SubmitJobRequest& request,
                                        StagedDataset* own_data, Feed::KeepGoing keep_going) {
  v1::Dataset info;
  if (own_data == nullptr) {
    if (request.dataset().empty()) return Invalid("dataset: give a dataset's id, or the data");
    NADIR_ASSIGN_OR_RETURN(info, store_.GetDataset("", request.dataset()));
  }
  NADIR_ASSIGN_OR_RETURN(const Item item,
                         own_data ? own_data->item() : store_.GetItem(DatasetName(info.id())));
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, shelf_.LoadDataset(item));
  NADIR_RETURN_IF_ERROR(Validate(request, dataset));
  if (own_data != nullptr) {
    info = DescribeDataset(dataset, own_data->id(), request.dataset_name());
    info.set_temporary(true);
    if (options_.hash_all_data || !request.key().empty()) info.set_sha256(Fingerprint(dataset));
  }

  const JobRecord record = NewRecord(request, info);
  NADIR_RETURN_IF_ERROR(keep_going());
  const NewDataset own{info, own_data};
  NADIR_ASSIGN_OR_RETURN(const JobRecord stored,
                         queue_.Add(record, request.warm_start(), own_data ? &own : nullptr));
  if (stored.fingerprint() == record.fingerprint()) return stored.job();
  return absl::AlreadyExistsError(
      fmt::format("{}: job {} has it, with another request or other data; choose a new one",
                  request.key().empty() ? "request_id" : "key", stored.job().id()));
}

absl::StatusOr<v1::Job> Service::GetJob(const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob("", id));
  return record.job();
}

absl::StatusOr<v1::ListJobsResponse> Service::ListJobs(const v1::ListRequest& request) {
  NADIR_ASSIGN_OR_RETURN(const PageRequest page, ReadPage(request));
  return store_.ListJobs("", page);
}

absl::StatusOr<v1::Job> Service::Watch(const std::string& id, int64_t after_sequence,
                                       Feed::OnEvent on_event, Feed::KeepGoing keep_going) {
  if (after_sequence < 0) return Invalid("after_sequence: must not be negative");
  NADIR_ASSIGN_OR_RETURN(const std::shared_ptr<const Feed> feed, queue_.Watch("", id));
  return feed->Follow(after_sequence, on_event, keep_going);
}

absl::Status Service::DeleteJob(const std::string& id) { return store_.DeleteJob("", id); }

absl::StatusOr<Item> Service::FindModel(const std::string& job_id) {
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob("", job_id));
  const v1::Job& job = record.job();
  if (job.has_summary()) return store_.GetItem(record.model());
  const std::string reason =
      job.has_error()        ? "it failed: " + job.error().message()
      : IsFinal(job.state()) ? "it was cancelled before it had one"
                             : fmt::format("it is {}; wait for it", Name(FromProto(job.state())));
  return absl::FailedPreconditionError(fmt::format("job {} has no model: {}", job_id, reason));
}

absl::StatusOr<std::shared_ptr<Model>> Service::LoadModel(const std::string& job_id) {
  NADIR_ASSIGN_OR_RETURN(const Item item, FindModel(job_id));
  return shelf_.LoadModel(item);
}

absl::StatusOr<Predictions> Service::Predict(const v1::PredictRequest& request,
                                             const Dataset* dataset) {
  NADIR_ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadModel(request.job()));
  PredictOptions options{.score = request.score()};
  if (request.has_lambda()) options.lambda = request.lambda();
  if (dataset != nullptr) return options_.solver.predict(*model, *dataset, options);
  NADIR_ASSIGN_OR_RETURN(const v1::Dataset info, store_.GetDataset("", request.dataset()));
  NADIR_ASSIGN_OR_RETURN(const Item item, store_.GetItem(DatasetName(info.id())));
  NADIR_ASSIGN_OR_RETURN(const Dataset stored, shelf_.LoadDataset(item));
  return options_.solver.predict(*model, stored, options);
}

absl::StatusOr<v1::Dataset> Service::AddDataset(StagedDataset& data, const std::string& name,
                                                Feed::KeepGoing keep_going) {
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, shelf_.LoadDataset(data.item()));
  v1::Dataset info = DescribeDataset(dataset, data.id(), name);
  info.set_sha256(Fingerprint(dataset));
  NADIR_RETURN_IF_ERROR(keep_going());
  return store_.AddDataset("", {info, &data});
}

absl::StatusOr<v1::ListDatasetsResponse> Service::ListDatasets(const v1::ListRequest& request) {
  NADIR_ASSIGN_OR_RETURN(const PageRequest page, ReadPage(request));
  return store_.ListDatasets("", page);
}

absl::Status Service::DeleteDataset(const std::string& id) { return store_.DeleteDataset("", id); }

}  // namespace nadir
