#include "proto/wire.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/unknown_field_set.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "core/types/status.h"

namespace nadir {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status CheckFields(const Message& message, const std::string& path);

// `index` is ignored for a field that is not repeated.
absl::Status CheckValue(const Message& message, const FieldDescriptor* field, int index,
                        const std::string& path) {
  const auto& reflection = *message.GetReflection();
  const bool repeated = field->is_repeated();
  if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
    return CheckFields(repeated ? reflection.GetRepeatedMessage(message, field, index)
                                : reflection.GetMessage(message, field),
                       path);
  }
  if (field->type() == FieldDescriptor::TYPE_ENUM) {
    const int value = repeated ? reflection.GetRepeatedEnumValue(message, field, index)
                               : reflection.GetEnumValue(message, field);
    if (field->enum_type()->FindValueByNumber(value) != nullptr) return absl::OkStatus();
    return Invalid("{}: {} is not a known {}", path, value, field->enum_type()->name());
  }
  const std::string text = repeated ? reflection.GetRepeatedString(message, field, index)
                                    : reflection.GetString(message, field);
  if (utf8::is_valid(text)) return absl::OkStatus();
  return Invalid("{}: '{}' is not UTF-8; convert the text to UTF-8", path,
                 utf8::replace_invalid(text.substr(0, 80)));
}

absl::Status CheckFields(const Message& message, const std::string& path) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return Invalid("{}: field number {} is unknown to Nadir {}; leave it out, or upgrade",
                   path.empty() ? message.GetDescriptor()->name() : path, unknown.field(0).number(),
                   NADIR_VERSION);
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE &&
        field->type() != FieldDescriptor::TYPE_ENUM &&
        field->type() != FieldDescriptor::TYPE_STRING) {
      continue;
    }
    const std::string inner = path.empty() ? field->name() : path + "." + field->name();
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    for (int index = 0; index < count; ++index) {
      NADIR_RETURN_IF_ERROR(CheckValue(message, field, index, inner));
    }
  }
  return absl::OkStatus();
}

std::string Shortened(std::string_view text, size_t most_bytes) {
  constexpr std::string_view kEllipsis = "...";
  std::string fitted = utf8::replace_invalid(std::string(text));
  if (fitted.size() <= most_bytes) return fitted;
  fitted.resize(most_bytes - kEllipsis.size());
  fitted.erase(utf8::find_invalid(fitted.begin(), fitted.end()), fitted.end());
  return fitted.append(kEllipsis);
}

}  // namespace

absl::Status CheckMessage(const Message& message) { return CheckFields(message, ""); }

std::string FitMessage(std::string_view text) { return Shortened(text, 2400); }

std::string FitLabel(std::string_view text) { return Shortened(text, kMaxLabelBytes); }

std::string RandomId(size_t digits) {
  std::array<uint64_t, 2> bits{};
  arc4random_buf(bits.data(), sizeof bits);
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]).substr(0, digits);
}

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  Address address{.host = std::string(text.substr(0, colon))};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  const bool plain = std::all_of(address.host.begin(), address.host.end(), [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
  if (colon == std::string_view::npos || address.host.empty() || !(bracketed || plain) ||
      !absl::SimpleAtoi(std::string(text.substr(colon + 1)), &address.port) || address.port < 0 ||
      address.port > 65535) {
    return Invalid("'{}' is not an address; write HOST:PORT, such as 127.0.0.1:50051", text);
  }
  return address;
}

bool Address::IsLoopback() const {
  in_addr number{};
  return absl::AsciiStrToLower(host) == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 &&
          ntohl(number.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

std::string Address::ToString() const { return fmt::format("{}:{}", host, port); }

}  // namespace nadir
