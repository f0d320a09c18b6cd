#include "server/rpc/questions.h"

#include <algorithm>

#include "core/types/status.h"
#include "proto/file_mark.h"
#include "proto/translate.h"
#include "server/log.h"

namespace nadir {
namespace {

using workers::SavedModel;

absl::StatusOr<SavedModel> Follow(Worker& worker, Order order, Feed::KeepGoing keep_going) {
  for (;; order.clear_assignment()) {
    absl::StatusOr<Report> report = worker.Exchange(order);
    if (!report.ok()) {
      LogWarning("worker_crashed", {{"error", report.status()}});
      return report.status();
    }
    if (report->has_model()) return std::move(*report->mutable_model());
    if (report->has_error()) return FromProto(report->error());
    if (absl::Status wanted = keep_going(); !wanted.ok()) {
      worker.Kill();
      return wanted;
    }
  }
}

template <class Response>
absl::Status PassOn(std::string_view answer, Reply<Response> reply) {
  for (Response response; !answer.empty();) {
    const auto size = Decode<uint32_t>(answer);
    answer.remove_prefix(sizeof size);
    if (size > answer.size() || !response.ParseFromArray(answer.data(), static_cast<int>(size))) {
      return absl::InternalError("the worker's answer is damaged");
    }
    answer.remove_prefix(size);
    NADIR_RETURN_IF_ERROR(reply(response));
  }
  return absl::OkStatus();
}

}  // namespace

Questions::Questions(Service& service, FolderShelf& shelf, int workers, int cores)
    : service_(service), shelf_(shelf), cores_(cores), desks_(workers) {}

absl::Status Questions::Predict(Service::Owner owner, const CalledModel& model,
                                v1::PredictRequest request, const StagedDataset* own_data,
                                Feed::KeepGoing keep_going, Reply<v1::PredictResponse> reply) {
  Order order;
  Item& dataset = *order.mutable_assignment()->mutable_dataset();
  if (own_data != nullptr) {
    dataset = own_data->item();
  } else if (!request.no_data()) {
    NADIR_ASSIGN_OR_RETURN(dataset, service_.FindDataset(owner, request.dataset()));
  }
  NADIR_ASSIGN_OR_RETURN(const Shelf::Pin pin, own_data ? Shelf::Pin() : shelf_.Fetch(dataset));
  request.clear_source();
  *order.mutable_assignment()->mutable_question()->mutable_predict() = std::move(request);
  return Ask(model, std::move(order), keep_going, reply);
}

absl::Status Questions::Export(const CalledModel& model, const v1::ExportModelRequest& request,
                               Feed::KeepGoing keep_going, Reply<v1::ExportModelResponse> reply) {
  Order order;
  *order.mutable_assignment()->mutable_question()->mutable_export_model() = request;
  NADIR_ASSIGN_OR_RETURN(const Shelf::Pin pin,
                         model.upload ? Shelf::Pin() : shelf_.Fetch(model.item));
  return Ask(model, std::move(order), keep_going, reply);
}

template <class Response>
absl::Status Questions::Ask(const CalledModel& model, Order order, Feed::KeepGoing keep_going,
                            Reply<Response> reply) {
  const StagedDataset place(shelf_);  // Its file is removed with it, or by the next start's sweep.
  const std::filesystem::path path = shelf_.Path(place.item().name());
  workers::Question& question = *order.mutable_assignment()->mutable_question();
  *question.mutable_model() = model.item;
  question.set_sent_bytes(model.sent_bytes);
  question.set_answer_path(path);
  NADIR_ASSIGN_OR_RETURN(const Item answer, AskWithinMemory(std::move(order), keep_going));
  if (!answer.content().empty()) return PassOn(answer.content(), reply);
  NADIR_ASSIGN_OR_RETURN(const MappedFile file, MapFile(path));
  return PassOn(file.bytes, reply);
}

// Only the model tells how large the work is, so a worker may ask for more than the first guess.
absl::StatusOr<Item> Questions::AskWithinMemory(Order order, Feed::KeepGoing keep_going) {
  workers::Assignment& assignment = *order.mutable_assignment();
  int64_t bytes = 2 * assignment.question().model().bytes() + assignment.dataset().bytes();
  while (true) {
    NADIR_ASSIGN_OR_RETURN(const auto seat, service_.AdmitPrediction(bytes, keep_going));
    assignment.set_memory(bytes + Service::kLargePredictionBytes);
    order.set_cores(seat ? seat->cores() : cores_);
    absl::StatusOr<SavedModel> saved;
    NADIR_RETURN_IF_ERROR(
        WithWorker(keep_going, [&](Worker& worker) { saved = Follow(worker, order, keep_going); }));
    NADIR_RETURN_IF_ERROR(saved.status());
    if (saved->has_item()) return std::move(*saved->mutable_item());
    bytes = saved->memory_needed();
  }
}

absl::Status Questions::WithWorker(Feed::KeepGoing keep_going, std::function<void(Worker&)> task) {
  std::unique_lock lock(mutex_);
  auto desk = desks_.end();
  while ((desk = std::ranges::find(desks_, false, &Desk::taken)) == desks_.end()) {
    freed_.wait_for(lock, kTick);
    NADIR_RETURN_IF_ERROR(keep_going());
  }
  if (!desk->thread.joinable()) {
    desk->thread = std::jthread([this, desk](const std::stop_token& stop) { Serve(*desk, stop); });
  }
  desk->taken = true;
  desk->task = std::move(task);
  desk->changed.notify_all();
  desk->changed.wait(lock, [&] { return !desk->task; });
  desk->taken = false;
  freed_.notify_one();
  return absl::OkStatus();
}

void Questions::Serve(Desk& desk, const std::stop_token& stop) {
  const std::unique_ptr<Worker> worker = MakeProcessWorker(shelf_.folder());
  std::unique_lock lock(mutex_);
  while (desk.changed.wait(lock, stop, [&] { return desk.task != nullptr; })) {
    lock.unlock();
    desk.task(*worker);
    lock.lock();
    desk.task = nullptr;
    desk.changed.notify_all();
  }
}

}  // namespace nadir
