// Exports, and predictions with a client's model. They run in worker processes of their own, so a
// bad model costs only its call, a caller who leaves stops the work, and no job holds them up.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "server/jobs/service.h"
#include "server/model_replies.h"
#include "server/rpc/upload.h"
#include "server/workers/worker.h"

namespace nadir {

// A job's model, or with `upload` one that came by a ModelStream.
struct CalledModel {
  Item item;
  std::unique_ptr<Upload> upload;
  int64_t sent_bytes = 0;
};

// Safe to use from many threads. A worker's process starts with its first question.
class Questions {
 public:
  Questions(Service& service, FolderShelf& shelf, int workers, int cores);

  // The data is as in Service::Predict.
  absl::Status Predict(Service::Owner owner, const CalledModel& model, v1::PredictRequest request,
                       const StagedDataset* own_data, Feed::KeepGoing keep_going,
                       Reply<v1::PredictResponse> reply);
  absl::Status Export(const CalledModel& model, const v1::ExportModelRequest& request,
                      Feed::KeepGoing keep_going, Reply<v1::ExportModelResponse> reply);

 private:
  // A worker dies with the thread that started it, so each has a thread that lasts.
  struct Desk {
    std::function<void(Worker&)> task;  // Until it is done.
    bool taken = false;
    std::condition_variable_any changed;
    std::jthread thread;
  };

  template <class Response>
  absl::Status Ask(const CalledModel& model, Order order, Feed::KeepGoing keep_going,
                   Reply<Response> reply);
  absl::StatusOr<Item> AskWithinMemory(Order order, Feed::KeepGoing keep_going);
  absl::Status WithWorker(Feed::KeepGoing keep_going, std::function<void(Worker&)> task);
  void Serve(Desk& desk, const std::stop_token& stop);

  Service& service_;
  FolderShelf& shelf_;
  const int cores_;
  std::mutex mutex_;  // Guards the desks.
  std::condition_variable freed_;
  std::vector<Desk> desks_;
};

}  // namespace nadir
