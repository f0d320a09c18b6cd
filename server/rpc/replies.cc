#include "server/rpc/replies.h"

#include "core/types/status.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {

absl::Status SendModelFile(std::string_view file, int64_t offset, Reply<v1::ModelChunk> reply) {
  if (offset < 0 || offset > std::ssize(file)) {
    return Invalid("offset: must be from 0 to the model's {} bytes", file.size());
  }
  v1::ModelChunk chunk;
  chunk.set_total_bytes(std::ssize(file));
  for (size_t start = offset; start < file.size(); start += kChunkBytes) {
    chunk.mutable_data()->assign(file.substr(start, kChunkBytes));
    NADIR_RETURN_IF_ERROR(reply(chunk));
  }
  return absl::OkStatus();
}

absl::Status SendCoefficients(const Model& model, const v1::GetCoefficientsRequest& request,
                              Reply<v1::Coefficients> reply) {
  if (request.position() < 0 || request.position() >= std::ssize(model.path)) {
    return Invalid("position: must be from 0 to {}", model.path.size() - 1);
  }
  const Fit& fit = request.has_position() ? model.path[request.position()] : model.MainFit();
  const Encoding& encoding = model.encoding;
  // FeatureName searches a table's columns, which would be quadratic over all its features.
  const std::vector<std::string> names =
      encoding.columns.empty() ? std::vector<std::string>() : encoding.FeatureNames();
  v1::Coefficients message;
  *message.mutable_fit() = ToProto(fit);
  size_t bytes = 0;
  for (size_t k = 0; k < fit.indices.size(); ++k) {
    if (bytes >= kChunkBytes) {
      NADIR_RETURN_IF_ERROR(reply(message));
      message.Clear();
      bytes = 0;
    }
    const int64_t feature = fit.indices[k] % encoding.features;
    v1::Coefficients::Entry& entry = *message.add_entries();
    entry.set_feature(names.empty() ? encoding.FeatureName(feature) : names[feature]);
    if (fit.intercept.size() > 1) {
      entry.set_label(encoding.labels[fit.indices[k] / encoding.features]);
    }
    entry.set_value(fit.values[k]);
    bytes += entry.ByteSizeLong();
  }
  return reply(message);
}

}  // namespace nadir
