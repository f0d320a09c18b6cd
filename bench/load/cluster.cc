// Work for servers that share a queue.

#include "bench/load/load.h"
#include "tests/server/harness/classes.h"

namespace nadir::load {
namespace {

Spec LogisticPath(int folds) {
  Spec spec{.problem = "logistic", .linear = {.penalty = "l1", .path = 100}};
  if (folds > 0) spec.tuning.cv = folds;
  return spec;
}

}  // namespace

// The time runs from the start of the upload until every model is back.
Figures Batch(const Arguments& arguments) {
  const Dataset data = Classes(std::stoi(arguments[1]), 200);
  const Spec spec = LogisticPath(std::stoi(arguments[2]));
  const Client client = Must(Client::Connect(arguments[3]));
  std::vector<std::string> jobs(std::stoi(arguments[0]));
  std::string dataset;
  const double seconds = SecondsOf([&] {
    dataset = Must(client.Upload(data)).id;
    for (std::string& job : jobs) job = Must(client.Submit(spec, dataset)).id;
    for (const std::string& job : jobs) {
      Must(Must(client.Wait(job)).error);
      if (Must(client.GetModel(job)).summary.status != SolveStatus::kOptimal) {
        Must(absl::InternalError("a job was not solved"));
      }
    }
  });
  Must(client.DeleteDataset(dataset));
  return {{"seconds", seconds}};
}

}  // namespace nadir::load
