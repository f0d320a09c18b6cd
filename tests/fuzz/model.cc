// Any bytes with a right checksum give a refusal, or a model that can be saved again and used.
#include <zlib.h>

#include "core/api/export.h"
#include "core/api/memory.h"
#include "core/api/predict.h"
#include "core/api/solve.h"
#include "proto/file_mark.h"
#include "proto/model_file.h"
#include "tests/fuzz/fuzz.h"

namespace nadir {
namespace {

// No data, and two rows in each kind of input, with the columns of the seeds' models.
std::vector<Dataset> Inputs() {
  static const std::vector<double> kNumbers = {1, 0, 2, 1};
  static const std::vector<int64_t> kStarts = {0, 1, 2};
  static const std::vector<int32_t> kCodes = {0, 1};
  static const std::vector<uint8_t> kCalls = {0x0b, 0x04};
  static const std::vector<std::string> kNames = {"u", "v"};
  static const std::vector<std::string> kAlleles = {"A/G", "T/C"};
  const auto pair = std::span(kNumbers).first(2);
  std::vector<Dataset> inputs(1);
  for (const Matrix& matrix : {Matrix(), Matrix(DenseMatrix{2, false, kNumbers}),
                               Matrix(SparseMatrix{2, kStarts, kCodes, pair}),
                               Matrix(GenotypeMatrix{2, kCalls, kNames, kAlleles})}) {
    inputs.push_back({2, matrix, {{"a", pair}, {"b", Text{kCodes, kNames}}, {"y", pair}}, "y"});
  }
  return inputs;
}

}  // namespace

void Fuzz(std::string_view bytes) {
  std::string file(bytes.substr(0, bytes.size() - std::min(bytes.size(), sizeof(uint32_t))));
  file += Encode<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(file.data()), file.size()));
  const absl::StatusOr<Model> model = ParseModel(file);
  if (!Accepted(model.status()) || !Accepted(CheckModel(*model))) return;

  const absl::StatusOr<std::string> saved = SerializeModel(*model);
  RequireOk(saved.status());
  RequireOk(ParseModel(*saved).status());
  if (model->encoding.features > 0) model->encoding.FeatureName(model->encoding.features - 1);
  for (const ExportedArray& array : ExportArrays(*model)) {
    const int64_t count = CountEntries(array.shape);
    if (count <= 0 || count > 1 << 16) continue;
    std::vector<double> values(array.shape.back());
    for (int64_t row = 0; row < count / array.shape.back(); ++row) array.fill_row(row, values);
  }
  const PredictOptions kUses[] = {
      {}, {.lambda = 0.15, .score = true}, {.top = 2}, {.steps = 2}, {.transform = true}};
  for (const Dataset& input : Inputs()) {
    for (const PredictOptions& options : kUses) {
      if (EstimatePredictionMemory(*model, input, options) > 1 << 26) continue;
      Accepted(Predict(*model, input, options).status());
    }
  }
}

}  // namespace nadir
