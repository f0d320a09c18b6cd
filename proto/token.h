// Bearer tokens, as both ends of a connection read and check them.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace nadir {

// Names the one token of a client, or of a server with one owner.
inline constexpr const char* kTokenVariable = "NADIR_TOKEN";

// 16 to 512 of RFC 6750's characters. The error never quotes the token.
absl::Status CheckToken(std::string_view token);

// The text of a file of tokens, keys or certificates, without a byte-order mark or trailing
// white space. An error starts with the path.
absl::StatusOr<std::string> ReadCredentialFile(const std::string& path);

}  // namespace nadir
