// Large results as streams of messages, each well under gRPC's default limit.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <string_view>

#include "core/api/predict.h"
#include "core/types/model.h"
#include "nadir/v1/service.pb.h"

namespace nadir {

// Writes a message to the stream. An error means that the reader has gone, and is passed on.
template <class Message>
using Reply = absl::FunctionRef<absl::Status(const Message&)>;

absl::Status SendModelFile(std::string_view file, int64_t offset, Reply<v1::ModelChunk> reply);
absl::Status SendCoefficients(const Model& model, const v1::GetCoefficientsRequest& request,
                              Reply<v1::Coefficients> reply);
absl::Status SendPredictions(const Predictions& predictions, Reply<v1::PredictResponse> reply);

}  // namespace nadir
