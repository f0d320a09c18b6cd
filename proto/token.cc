#include "proto/token.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/types/status.h"

namespace nadir {
namespace {

constexpr size_t kLeastTokenBytes = 16;
constexpr size_t kMostTokenBytes = 512;
constexpr size_t kMostFileBytes = size_t{1} << 20;

bool IsTokenCharacter(char c) {
  return absl::ascii_isalnum(c) || std::string_view("-._~+/=").find(c) != std::string_view::npos;
}

}  // namespace

absl::Status CheckToken(std::string_view token) {
  if (token.size() >= kLeastTokenBytes && token.size() <= kMostTokenBytes &&
      std::all_of(token.begin(), token.end(), IsTokenCharacter)) {
    return absl::OkStatus();
  }
  return Invalid(
      "a token is {} to {} letters, digits or -._~+/=, with no spaces or quotes; `openssl rand "
      "-hex 16` makes one",
      kLeastTokenBytes, kMostTokenBytes);
}

absl::StatusOr<std::string> ReadCredentialFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes(kMostFileBytes + 1, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    return Invalid("{}: cannot be read: {}", path, std::generic_category().message(errno));
  }
  if (bytes.size() > kMostFileBytes) return Invalid("{}: is over the limit of 1 MiB", path);
  if (bytes.find('\0') != std::string::npos) {
    return Invalid("{}: is UTF-16 or binary; save it as plain UTF-8 text", path);
  }
  return std::string(absl::StripTrailingAsciiWhitespace(absl::StripPrefix(bytes, "\xef\xbb\xbf")));
}

}  // namespace nadir
