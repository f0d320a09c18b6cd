#include "server/jobs/service.h"

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "core/api/memory.h"
#include "core/linalg/parallel.h"
#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/jobs/fingerprint.h"
#include "server/jobs/requests.h"
#include "server/model_replies.h"

namespace nadir {
namespace {

constexpr int64_t kLargeJobBytes = int64_t{1} << 30;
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

// Data is hashed only if something depends on it, and where that is foreseen, as it arrives.
std::string HashOf(const Dataset& dataset, const std::string& known) {
  return known.empty() ? Fingerprint(dataset) : known;
}

JobRecord NewRecord(const v1::SubmitJobRequest& request, const v1::Dataset& dataset) {
  JobRecord record;
  v1::Job& job = *record.mutable_job();
  job.set_id(RandomId(kIdDigits));
  job.set_dataset(dataset.id());
  job.set_key(request.key());
  job.set_priority(request.priority());
  record.set_identity(!request.key().empty()          ? "key:" + request.key()
                      : !request.request_id().empty() ? "request:" + request.request_id()
                                                      : "job:" + job.id());
  if (!request.key().empty() || !request.request_id().empty())
    record.set_fingerprint(Fingerprint(request, dataset.sha256()));
  return record;
}

}  // namespace

absl::StatusOr<int64_t> Service::StoredBytes(Owner owner) {
  NADIR_ASSIGN_OR_RETURN(const Usage usage, store_.GetUsage(owner));
  return usage.bytes;
}

absl::Status Service::CheckSubmission(const v1::SubmitJobRequest& request) const {
  return nadir::CheckSubmission(request, options_.solver, limits());
}

absl::StatusOr<int64_t> Service::Validate(const v1::SubmitJobRequest& request,
                                          const Dataset& dataset, v1::Spec& to_run) {
  const int64_t capacity = options_.admission ? options_.admission->capacity() : kUnlimited;
  if (const auto cache = CacheThatFits(FromProto(to_run), dataset, options_.cores, capacity))
    to_run.mutable_svm()->set_cache_size(*cache);
  NADIR_ASSIGN_OR_RETURN(const int64_t memory,
                         SizeJob(FromProto(to_run), dataset, limits(), options_.cores, capacity));
  std::unique_lock turn(large_check_, std::defer_lock);
  if (memory > kLargeJobBytes) turn.lock();
  NADIR_RETURN_IF_ERROR(CheckAgainstData(request, dataset, options_.solver));
  return memory;
}

absl::StatusOr<v1::Job> Service::Submit(Owner owner, const v1::SubmitJobRequest& request,
                                        StagedDataset* own_data, Feed::KeepGoing keep_going) {
  v1::Dataset info;
  if (own_data == nullptr) {
    NADIR_ASSIGN_OR_RETURN(info, GetDataset(owner, request.dataset()));
  }
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, LoadDataset(info.id(), own_data));
  v1::Spec to_run = request.spec();
  NADIR_ASSIGN_OR_RETURN(const int64_t memory, Validate(request, dataset, to_run));
  if (own_data != nullptr) {
    info = DescribeDataset(dataset, own_data->id(), request.dataset_name());
    info.set_temporary(true);
    info.set_sha256(own_data->sha256());
  }
  // A key may come again after the data has gone.
  if (!request.key().empty()) info.set_sha256(HashOf(dataset, info.sha256()));

  JobRecord record = NewRecord(request, info);
  *record.mutable_job()->mutable_spec() = std::move(to_run);
  record.set_owner(owner);
  record.set_memory(memory);
  NADIR_RETURN_IF_ERROR(keep_going());
  const NewDataset own{info, own_data};
  NADIR_ASSIGN_OR_RETURN(const JobRecord stored, queue_.Add(record, request.warm_start(),
                                                            own_data ? &own : nullptr, quota()));
  if (stored.job().id() == record.job().id()) return stored.job();
  const std::string hash = HashOf(dataset, info.sha256());
  if (stored.fingerprint() == Fingerprint(request, hash)) return stored.job();
  if (stored.fingerprint() == Fingerprint(request, "")) {  // Its data has not been hashed.
    const absl::StatusOr<Dataset> earlier = LoadDataset(stored.job().dataset(), nullptr);
    if (!absl::IsNotFound(earlier.status())) NADIR_RETURN_IF_ERROR(earlier.status());
    if (earlier.ok() && Fingerprint(*earlier) == hash) return stored.job();
  }
  return absl::AlreadyExistsError(
      fmt::format("{}: job {} has it, with another request or other data; choose a new one",
                  request.key().empty() ? "request_id" : "key", stored.job().id()));
}

absl::StatusOr<v1::Job> Service::GetJob(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("job", id));
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob(owner, id));
  return record.job();
}

absl::StatusOr<v1::ListJobsResponse> Service::ListJobs(Owner owner,
                                                       const v1::ListRequest& request) {
  NADIR_ASSIGN_OR_RETURN(const PageRequest page, ReadPage(request));
  return store_.ListJobs(owner, page);
}

absl::StatusOr<std::shared_ptr<const Feed>> Service::FindFeed(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("job", id));
  return queue_.Watch(owner, id);
}

absl::StatusOr<v1::Job> Service::Cancel(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("job", id));
  return queue_.Cancel(owner, id);
}

absl::Status Service::DeleteJob(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("job", id));
  return store_.DeleteJob(owner, id);
}

absl::StatusOr<Item> Service::FindModel(Owner owner, const std::string& job_id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("job", job_id));
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, store_.GetJob(owner, job_id));
  const v1::Job& job = record.job();
  if (job.has_summary()) return store_.GetItem(record.model());
  const std::string reason =
      job.has_error()        ? "it failed: " + job.error().message()
      : IsFinal(job.state()) ? "it was cancelled before it had one"
                             : fmt::format("it is {}; wait for it", Name(FromProto(job.state())));
  return absl::FailedPreconditionError(fmt::format("job {} has no model: {}", job_id, reason));
}

absl::StatusOr<std::shared_ptr<Model>> Service::LoadModel(Owner owner, const std::string& job_id) {
  NADIR_ASSIGN_OR_RETURN(const Item item, FindModel(owner, job_id));
  return shelf_.LoadModel(item);
}

absl::StatusOr<std::unique_ptr<Admission::Seat>> Service::AdmitPrediction(
    int64_t bytes, Feed::KeepGoing keep_going) const {
  Admission* admission = options_.admission;
  if (admission == nullptr || bytes < kLargePredictionBytes) return nullptr;
  if (bytes <= admission->capacity()) return admission->Enter(bytes, keep_going);
  return OverLimit(fmt::format("the prediction needs about {} of memory", SizeText(bytes)),
                   SizeText(admission->capacity()), "--memory",
                   "send fewer rows at a time, or download the model and use the command on it");
}

absl::StatusOr<Item> Service::FindDataset(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(GetDataset(owner, id).status());
  return store_.GetItem(DatasetName(id));
}

absl::StatusOr<Predictions> Service::Predict(Owner owner, const v1::PredictRequest& request,
                                             const StagedDataset* own_data,
                                             Feed::KeepGoing keep_going) {
  NADIR_ASSIGN_OR_RETURN(const Item item, FindModel(owner, request.job()));
  Dataset dataset;
  if (!request.no_data()) {
    if (own_data == nullptr) NADIR_RETURN_IF_ERROR(GetDataset(owner, request.dataset()).status());
    NADIR_ASSIGN_OR_RETURN(dataset, LoadDataset(request.dataset(), own_data));
  }
  const PredictOptions options = OptionsOf(request);
  const int64_t model_bytes = 2 * item.bytes();  // A coefficient's 9 bytes become 16.
  NADIR_ASSIGN_OR_RETURN(auto seat, AdmitPrediction(model_bytes, keep_going));
  NADIR_ASSIGN_OR_RETURN(std::shared_ptr<Model> model, shelf_.LoadModel(item));
  const int64_t work_bytes = EstimatePredictionMemory(*model, dataset, options);
  if (work_bytes >= kLargePredictionBytes) {
    // Only the model tells how large the work is. Whoever waits for memory must hold none.
    model.reset();
    seat.reset();
    NADIR_ASSIGN_OR_RETURN(seat, AdmitPrediction(model_bytes + work_bytes, keep_going));
    NADIR_ASSIGN_OR_RETURN(model, shelf_.LoadModel(item));
  }
  SetThreads(seat ? seat->cores() : options_.cores);
  return options_.solver.predict(*model, dataset, options);
}

absl::StatusOr<v1::Dataset> Service::AddDataset(Owner owner, StagedDataset& data,
                                                const std::string& name,
                                                Feed::KeepGoing keep_going) {
  NADIR_ASSIGN_OR_RETURN(const Dataset dataset, shelf_.LoadDataset(data.item()));
  v1::Dataset info = DescribeDataset(dataset, data.id(), name);
  info.set_sha256(HashOf(dataset, data.sha256()));
  NADIR_RETURN_IF_ERROR(keep_going());
  NADIR_ASSIGN_OR_RETURN(v1::Dataset stored, store_.AddDataset(owner, {info, &data}, quota()));
  if (stored.id() == info.id()) return stored;
  // The earlier copy stands in for this one, so it must still be as good.
  const absl::StatusOr<Dataset> earlier = LoadDataset(stored.id(), nullptr);
  if (!absl::IsDataLoss(earlier.status())) NADIR_RETURN_IF_ERROR(earlier.status());
  if (earlier.ok()) {
    // An upload's own fingerprint follows the order in which it listed its arrays.
    const std::string found = Fingerprint(*earlier);
    if (found == info.sha256() || found == Fingerprint(dataset)) return stored;
  }
  return absl::DataLossError(fmt::format(
      "this data is stored as dataset {}, whose file is damaged; delete that, and upload it again",
      stored.id()));
}

absl::StatusOr<v1::ListDatasetsResponse> Service::ListDatasets(Owner owner,
                                                               const v1::ListRequest& request) {
  NADIR_ASSIGN_OR_RETURN(const PageRequest page, ReadPage(request));
  return store_.ListDatasets(owner, page);
}

absl::Status Service::DeleteDataset(Owner owner, const std::string& id) {
  NADIR_RETURN_IF_ERROR(CheckLabel("dataset", id));
  return store_.DeleteDataset(owner, id);
}

absl::StatusOr<v1::Dataset> Service::GetDataset(Owner owner, const std::string& id) {
  if (id.empty()) return Invalid("dataset: give a dataset's id, or the data");
  NADIR_RETURN_IF_ERROR(CheckLabel("dataset", id));
  return store_.GetDataset(owner, id);
}

absl::StatusOr<Dataset> Service::LoadDataset(const std::string& id, const StagedDataset* own_data) {
  if (own_data != nullptr) return shelf_.LoadDataset(own_data->item());
  NADIR_ASSIGN_OR_RETURN(const Item item, store_.GetItem(DatasetName(id)));
  return shelf_.LoadDataset(item);
}

}  // namespace nadir
