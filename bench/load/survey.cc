// One problem through the C++ client, and its model through the core and the model file.
#include <algorithm>
#include <limits>

#include "bench/load/load.h"
#include "client/io/atomic_file.h"
#include "client/io/read.h"
#include "core/api/memory.h"
#include "core/api/solve.h"
#include "core/linalg/parallel.h"
#include "core/types/attachment.h"
#include "proto/model_file.h"
#include "server/resources.h"

namespace nadir::load {
namespace {

using Work = std::function<void()>;

// By the rule of bench/stopwatch.py. `undo` comes between the runs, and is not timed.
double LeastSeconds(const Work& work, const Work& undo = nullptr) {
  constexpr double kEnoughSeconds = 0.15;
  double least = std::numeric_limits<double>::infinity();
  double spent = 0;
  for (int run = 0; run < 3 && spent < kEnoughSeconds; ++run) {
    if (run > 0 && undo) undo();
    const double seconds = SecondsOf(work);
    least = std::min(least, seconds);
    spent += seconds;
  }
  return least;
}

// From INPUT, then pairs of an option and its file: y, or one that takes a vector.
Dataset ReadFiles(std::span<const std::string> words) {
  std::map<std::string, std::string> files;
  for (size_t k = 1; k + 1 < words.size(); k += 2) files[words[k]] = words[k + 1];
  ReadOptions options;
  if (auto y = files.extract("y")) options.response_path = y.mapped();
  Dataset dataset = Must(ReadInput(words[0], options)).dataset;
  for (const auto& [option, path] : files) {
    const Dataset read = Must(ReadInput(path)).dataset;
    const Tensor numbers{{read.rows}, std::get<DenseMatrix>(read.matrix).values};
    Attach({read.rows, 1, false, numbers}, option, dataset.annex);
    dataset.Own(read.owners);
  }
  return dataset;
}

void Save(const Model& model, const std::string& path) {
  AtomicFile file = Must(AtomicFile::Create(path));
  Must(WriteModel(model, [&](std::string_view bytes) {
    file.Write(bytes);
    return absl::OkStatus();
  }));
  Must(file.Commit());
}

}  // namespace

Figures Survey(const Arguments& arguments) {
  const Client client = Must(Client::Connect(arguments[0]));
  const std::string& path = arguments[1];
  const Model model = Must(ReadModelFile(path));
  const Dataset dataset = ReadFiles(std::span(arguments).subspan(3));
  const int cores = AvailableCores();
  Figures figures;
  figures["estimate"] = static_cast<double>(EstimateMemory(model.spec, dataset, cores));
  figures["save"] = LeastSeconds([&] { Save(model, path); });
  figures["load"] = LeastSeconds([&] { Must(CheckModel(Must(ReadModelFile(path)))); });

  std::string id;
  const Work delete_dataset = [&] { Must(client.DeleteDataset(id)); };
  figures["client_upload"] =
      LeastSeconds([&] { id = Must(client.Upload(dataset)).id; }, delete_dataset);
  delete_dataset();
  const Work delete_job = [&] { Must(client.Delete(id)); };
  figures["client"] =
      LeastSeconds([&] { id = Must(client.Solve(model.spec, dataset)).job; }, delete_job);
  if (arguments[2] != "nothing") {
    const PredictOptions options{.transform = arguments[2] == "transform"};
    figures["client_predict"] = LeastSeconds([&] { Must(client.Predict(id, dataset, options)); });
    SetThreads(cores);
    figures["predict"] = LeastSeconds([&] { Must(Predict(model, dataset, options)); });
  }
  delete_job();
  return figures;
}

}  // namespace nadir::load
