// A model file that a call brings, as the upload of a matrix of one column, so that the limits,
// quotas and timeout of uploads hold for it too. The last number is filled up with zeros.
#pragma once

#include <grpcpp/server_context.h>

#include "core/types/status.h"
#include "proto/wire.h"
#include "server/rpc/uploads.h"

namespace nadir {

template <class Request, class Stream>
class ModelStream final : public ChunkSource {
 public:
  // Takes `model` out of `first`.
  ModelStream(grpc::ServerContext& context, Stream& stream, Request& first)
      : context_(context), stream_(stream), total_bytes_(first.model().total_bytes()) {
    chunk_.mutable_data()->swap(*first.mutable_model()->mutable_data());
    first.clear_model();
  }

  void Begin(int64_t /*received_bytes*/) override {}

  absl::StatusOr<const v1::DatasetChunk*> Next() override {
    if (received_bytes_ == total_bytes_ && started_) return nullptr;
    NADIR_RETURN_IF_ERROR(std::exchange(started_, true) ? ReadPiece() : Announce());
    received_bytes_ += std::ssize(chunk_.data());
    if (received_bytes_ > total_bytes_) return Invalid("model.data: is more than total_bytes");
    if (received_bytes_ == total_bytes_) chunk_.mutable_data()->append(-total_bytes_ & 3, '\0');
    return &chunk_;
  }

  void Interrupt() override { context_.TryCancel(); }

 private:
  absl::Status Announce() {
    if (total_bytes_ < 1 || total_bytes_ > 4 * kMaxDimension) {
      return Invalid("model.total_bytes: must be from 1 to {}", 4 * kMaxDimension);
    }
    v1::DatasetSchema& schema = *chunk_.mutable_schema();
    schema.set_rows((total_bytes_ + 3) / 4);
    schema.mutable_dense()->set_columns(1);
    schema.mutable_dense()->set_precision(v1::PRECISION_FLOAT32);
    return absl::OkStatus();
  }

  absl::Status ReadPiece() {
    Request request;
    if (!stream_.Read(&request) || !request.has_model()) {
      return Invalid("model: ends after {} of {} bytes", received_bytes_, total_bytes_);
    }
    NADIR_RETURN_IF_ERROR(CheckMessage(request));
    chunk_.clear_schema();
    chunk_.mutable_data()->swap(*request.mutable_model()->mutable_data());
    request.clear_model();
    if (request.ByteSizeLong() == 0) return absl::OkStatus();
    return Invalid("model: is the only field that may be set until the file is complete");
  }

  grpc::ServerContext& context_;
  Stream& stream_;
  const int64_t total_bytes_;
  int64_t received_bytes_ = 0;
  bool started_ = false;
  v1::DatasetChunk chunk_;
};

}  // namespace nadir
