#include "server/model_replies.h"

#include <absl/algorithm/container.h>

#include "core/api/export.h"
#include "core/types/status.h"
#include "core/types/wording.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

using ExportReply = Reply<v1::ExportModelResponse>;

// The one array of a prediction's annex that travels, since it is always small.
constexpr const char* kTestConfusion = "test_confusion";

struct ExportedList {
  std::string name;
  int64_t size;
  std::function<std::vector<std::string>()> entries;
};

std::vector<ExportedList> ExportLists(const Model& model) {
  const Encoding& encoding = model.encoding;
  std::vector<ExportedList> lists;
  if (encoding.features > 0) {
    lists.push_back({"features", encoding.features, [&] { return encoding.FeatureNames(); }});
  }
  if (!encoding.labels.empty()) {
    lists.push_back({"classes", std::ssize(encoding.labels), [&] { return encoding.labels; }});
  }
  for (const auto& list : model.annex.texts) {
    lists.push_back({list.first, std::ssize(list.second), [&list] { return list.second; }});
  }
  return lists;
}

double Bytes(const ExportedList& list) { return 128 * static_cast<double>(list.size); }
double Bytes(const ExportedArray& array) {
  return absl::c_accumulate(array.shape, 8.0, std::multiplies<double>());
}

template <class Part>
bool IsWanted(const Part& part, const v1::ExportModelRequest& request) {
  return Bytes(part) <= static_cast<double>(request.most_bytes()) ||
         absl::c_linear_search(request.names(), part.name);
}

absl::Status Send(const ExportedArray& array, ExportReply reply) {
  v1::ExportModelResponse response;
  v1::NamedArray& piece = *response.mutable_array();
  piece.set_name(array.name);
  Assign(array.shape, piece.mutable_shape());
  std::string& data = *piece.mutable_data();
  const int64_t entries = CountEntries(array.shape);
  std::vector<double> values(entries > 0 ? array.shape.back() : 0);
  for (int64_t row = 0; row * std::ssize(values) < entries; ++row) {
    array.fill_row(row, values);
    for (std::string_view rest = ValueBytes(values); !rest.empty();) {
      if (data.size() == kChunkBytes) {
        NADIR_RETURN_IF_ERROR(reply(response));
        data.clear();
      }
      const std::string_view part = rest.substr(0, kChunkBytes - data.size());
      data += part;
      rest.remove_prefix(part.size());
    }
  }
  return reply(response);
}

absl::Status Send(const ExportedList& list, ExportReply reply) {
  v1::ExportModelResponse response;
  v1::TextList& piece = *response.mutable_texts();
  piece.set_name(list.name);
  size_t bytes = 0;
  for (std::string& entry : list.entries()) {
    if (bytes >= kChunkBytes) {
      NADIR_RETURN_IF_ERROR(reply(response));
      piece.clear_entries();
      bytes = 0;
    }
    bytes += entry.size() + 2;
    piece.add_entries(std::move(entry));
  }
  return reply(response);
}

}  // namespace

PredictOptions OptionsOf(const v1::PredictRequest& request) {
  PredictOptions options{
      .score = request.score(), .transform = request.transform(), .decision = request.decision()};
  if (request.has_lambda()) options.lambda = request.lambda();
  if (request.has_threshold()) options.threshold = request.threshold();
  if (request.has_top()) options.top = request.top();
  if (request.has_steps()) options.steps = request.steps();
  if (request.has_gamma()) options.gamma = request.gamma();
  return options;
}

absl::Status SendPredictions(const Predictions& predictions, bool raw,
                             Reply<v1::PredictResponse> reply) {
  v1::PredictResponse response;
  for (const Score& score : predictions.scores) *response.add_scores() = ToProto(score);
  for (const std::string& note : predictions.notes) response.add_notes(FitMessage(note));
  if (const Tensor* confusion = predictions.annex.Find(kTestConfusion)) {
    v1::InlineArray& entry = *response.add_arrays();
    entry.set_name(kTestConfusion);
    Assign(confusion->shape, entry.mutable_shape());
    Assign(confusion->As<double>(), entry.mutable_values());
  }
  absl::Status status;
  const auto flush = [&] {
    status = reply(response);
    response.Clear();
    return status.ok();
  };
  if (raw) {
    SendChunks(predictions.table, [&](v1::DatasetChunk& chunk) {
      response.mutable_chunk()->Swap(&chunk);
      return flush();
    });
    return status;
  }
  int64_t row = 0;
  do {  // A table without rows still has its names and notes.
    row = CopyRows(predictions.table, row, *response.mutable_columns());
  } while (flush() && row < predictions.table.rows);
  return status;
}

int64_t ExportBytes(const Model& model, const v1::ExportModelRequest& request) {
  double bytes = 0;
  const auto add = [&](const auto& part) { bytes += IsWanted(part, request) ? Bytes(part) : 0; };
  absl::c_for_each(ExportArrays(model), add);
  absl::c_for_each(ExportLists(model), add);
  return static_cast<int64_t>(std::min(bytes, 0x1p61));
}

absl::Status SendExport(const Model& model, const v1::ExportModelRequest& request,
                        ExportReply reply) {
  const std::vector<ExportedArray> arrays = ExportArrays(model);
  const std::vector<ExportedList> lists = ExportLists(model);
  v1::ExportModelResponse contents;
  *contents.mutable_fit() = ToProto(model.MainFit());
  for (const ExportedArray& array : arrays) contents.add_array_names(array.name);
  for (const ExportedList& list : lists) contents.add_text_names(list.name);
  std::vector<std::string_view> known(contents.array_names().begin(), contents.array_names().end());
  known.insert(known.end(), contents.text_names().begin(), contents.text_names().end());
  for (const std::string& name : request.names()) {
    if (absl::c_linear_search(known, name)) continue;
    return Invalid("names: the model has no {}, only {}", Quoted(name), Listed(known));
  }
  NADIR_RETURN_IF_ERROR(reply(contents));
  for (const ExportedArray& array : arrays) {
    if (IsWanted(array, request)) NADIR_RETURN_IF_ERROR(Send(array, reply));
  }
  for (const ExportedList& list : lists) {
    if (IsWanted(list, request)) NADIR_RETURN_IF_ERROR(Send(list, reply));
  }
  return absl::OkStatus();
}

}  // namespace nadir
