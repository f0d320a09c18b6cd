// Rules that both ends of a connection share.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace nadir {

// What senders aim for, well under the 4 MiB that a gRPC receiver accepts by default.
inline constexpr size_t kChunkBytes = size_t{1} << 20;

// The longest key, request id or dataset name.
inline constexpr size_t kMaxLabelBytes = 1024;

// The length of the ids of jobs and datasets.
inline constexpr size_t kIdDigits = 16;

// The header in which a server says how much of a resumable upload it has.
inline constexpr const char* kReceivedBytesHeader = "nadir-received-bytes";

// Each end pings this often, and gives the other up after as long again.
inline constexpr int kKeepaliveMilliseconds = 20'000;

// Refuses unknown fields and enum values, and strings that are not UTF-8, at any depth. The error
// starts with the field.
absl::Status CheckMessage(const google::protobuf::Message& message);

// Valid UTF-8, short enough for gRPC's trailers, which hold 8 KiB after percent-encoding.
std::string FitMessage(std::string_view text);

// Valid UTF-8 within kMaxLabelBytes, whatever a file's name holds.
std::string FitLabel(std::string_view text);

// 128 random bits in hexadecimal, or the first `digits` of them.
std::string RandomId(size_t digits = 32);

struct Address {
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;

  static absl::StatusOr<Address> Parse(std::string_view text);
  bool IsLoopback() const;
  std::string ToString() const;
};

}  // namespace nadir
