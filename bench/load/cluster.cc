// Work for servers that share a queue.
#include <random>

#include "bench/load/load.h"

namespace nadir::load {
namespace {

// Correlated columns, and a response of 0 or 1.
Dataset Classes(int rows) {
  constexpr int kColumns = 200;
  std::mt19937 random(1);
  std::normal_distribution normal;
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < rows; ++row) {
    const double common = normal(random);
    for (int column = 0; column < kColumns; ++column) x.push_back(common + normal(random));
    y.push_back(x.end()[-1] - x.end()[-2] + 2 * normal(random) > 0 ? 1 : 0);
  }
  Dataset dataset{.rows = rows, .response = "y"};
  dataset.matrix = DenseMatrix{.columns = kColumns, .values = dataset.Own(std::move(x))};
  dataset.columns = {{"y", Values(dataset.Own(std::move(y)))}};
  return dataset;
}

Spec LogisticPath(int folds) {
  Spec spec{.problem = "logistic", .linear = {.penalty = "l1", .path = 100}};
  if (folds > 0) spec.tuning.cv = folds;
  return spec;
}

}  // namespace

// The time runs from the start of the upload until every model is back.
Figures Batch(const Arguments& arguments) {
  const Dataset data = Classes(std::stoi(arguments[1]));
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
