// Large results as streams of messages, each well under gRPC's default limit.
#pragma once

#include <string_view>

#include "server/model_replies.h"

namespace nadir {

absl::Status SendModelFile(std::string_view file, int64_t offset, Reply<v1::ModelChunk> reply);
absl::Status SendCoefficients(const Model& model, const v1::GetCoefficientsRequest& request,
                              Reply<v1::Coefficients> reply);

}  // namespace nadir
