// A model's predictions and arrays as streams of messages, each well under gRPC's default limit.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/api/predict.h"
#include "core/types/model.h"
#include "nadir/v1/service.pb.h"

namespace nadir {

// Writes a message to the stream. An error means that the reader has gone, and is passed on.
template <class Message>
using Reply = absl::FunctionRef<absl::Status(const Message&)>;

PredictOptions OptionsOf(const v1::PredictRequest& request);
absl::Status SendPredictions(const Predictions& predictions, bool raw,
                             Reply<v1::PredictResponse> reply);

// About what SendExport would send. The model has passed CheckModel.
int64_t ExportBytes(const Model& model, const v1::ExportModelRequest& request);
absl::Status SendExport(const Model& model, const v1::ExportModelRequest& request,
                        Reply<v1::ExportModelResponse> reply);

}  // namespace nadir
