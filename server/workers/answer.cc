#include "server/workers/answer.h"

#include "core/api/memory.h"
#include "core/linalg/parallel.h"
#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/file_mark.h"
#include "proto/model_file.h"
#include "server/model_replies.h"
#include "server/store/files.h"

namespace nadir {
namespace {

absl::StatusOr<std::shared_ptr<Model>> ModelOf(const workers::Question& question,
                                               const Solver& solver, Shelf& shelf) {
  if (question.sent_bytes() == 0) return shelf.LoadModel(question.model());
  NADIR_ASSIGN_OR_RETURN(const Dataset holder, shelf.LoadDataset(question.model()));
  absl::StatusOr<Model> model =
      ParseModel(ArraysOf(holder).front().substr(0, question.sent_bytes()));
  const absl::Status sound = model.ok() ? solver.check_model(*model) : model.status();
  if (!sound.ok()) return Invalid("model: {}", std::string(sound.message()));
  return std::make_shared<Model>(*std::move(model));
}

}  // namespace

absl::StatusOr<workers::SavedModel> Answer(const workers::Assignment& assignment, int cores,
                                           const Solver& solver, Shelf& shelf) {
  const workers::Question& question = assignment.question();
  NADIR_ASSIGN_OR_RETURN(const auto model, ModelOf(question, solver, shelf));
  Dataset dataset;
  if (!assignment.dataset().name().empty()) {
    NADIR_ASSIGN_OR_RETURN(dataset, shelf.LoadDataset(assignment.dataset()));
  }
  const PredictOptions options = OptionsOf(question.predict());
  workers::SavedModel saved;
  saved.set_memory_needed(2 * question.model().bytes() +
                          (question.has_predict()
                               ? EstimatePredictionMemory(*model, dataset, options)
                               : ExportBytes(*model, question.export_model())));
  if (saved.memory_needed() > assignment.memory()) return saved;

  SetThreads(cores);
  ItemWriter file(question.answer_path(), /*durable=*/false);
  const auto write = [&](const google::protobuf::Message& response) {
    const std::string bytes = response.SerializeAsString();
    NADIR_RETURN_IF_ERROR(file.Write(Encode<uint32_t>(bytes.size())));
    return file.Write(bytes);
  };
  if (question.has_predict()) {
    NADIR_ASSIGN_OR_RETURN(const Predictions result, solver.predict(*model, dataset, options));
    NADIR_RETURN_IF_ERROR(SendPredictions(result, question.predict().raw(), write));
  } else {
    NADIR_RETURN_IF_ERROR(SendExport(*model, question.export_model(), write));
  }
  NADIR_ASSIGN_OR_RETURN(*saved.mutable_item(), file.Finish());
  return saved;
}

}  // namespace nadir
