// The chunks of a gRPC stream whose first message has been read.
#pragma once

#include <grpcpp/server_context.h>

#include "core/types/status.h"
#include "proto/wire.h"
#include "server/rpc/uploads.h"

namespace nadir {

template <class Request, class Stream>
class ChunkStream final : public ChunkSource {
 public:
  ChunkStream(grpc::ServerContext& context, Stream& stream, const Request& first)
      : context_(context), stream_(stream), first_(&first) {}

  void Begin(int64_t received_bytes) override {
    context_.AddInitialMetadata(kReceivedBytesHeader, std::to_string(received_bytes));
    stream_.SendInitialMetadata();
  }

  absl::StatusOr<const v1::DatasetChunk*> Next() override {
    if (first_ != nullptr) return &std::exchange(first_, nullptr)->chunk();
    if (!stream_.Read(&latest_)) return nullptr;
    NADIR_RETURN_IF_ERROR(CheckMessage(latest_));
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    Request::GetReflection()->ListFields(latest_, &fields);
    if (fields.size() == (latest_.has_chunk() ? 1 : 0)) return &latest_.chunk();
    return Invalid("chunk: is the only field that may be set after the first message");
  }

  void Interrupt() override { context_.TryCancel(); }

 private:
  grpc::ServerContext& context_;
  Stream& stream_;
  const Request* first_;  // Until its chunk has been handed out.
  Request latest_;
};

}  // namespace nadir
