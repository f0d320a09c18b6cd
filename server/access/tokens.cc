#include "server/access/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/types/status.h"
#include "proto/token.h"
#include "server/log.h"

namespace nadir {
namespace {

constexpr std::string_view kDefaultOwner = "default";
constexpr size_t kMostOwnerBytes = 64;

std::string Digest(std::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

bool IsOwnerName(std::string_view name) {
  return name.size() <= kMostOwnerBytes && std::all_of(name.begin(), name.end(), [](char c) {
           return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-' || c == '@';
         });
}

absl::Status AddLine(const std::string& line, OwnersByDigest& owners) {
  std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  const auto opens_comment = [](const std::string& word) { return word.starts_with('#'); };
  words.erase(std::find_if(words.begin(), words.end(), opens_comment), words.end());
  if (words.empty()) return absl::OkStatus();
  if (words.size() != 2) return Invalid("write an owner, a space and a token");
  if (!IsOwnerName(words[0])) {
    return Invalid("an owner is up to {} ASCII letters, digits or ._-@", kMostOwnerBytes);
  }
  NADIR_RETURN_IF_ERROR(CheckToken(words[1]));
  const std::string owner = words[0] == kDefaultOwner ? "" : words[0];
  if (owners.try_emplace(Digest(words[1]), owner).first->second != owner) {
    return Invalid("an earlier line gives this token to another owner");
  }
  return absl::OkStatus();
}

absl::StatusOr<OwnersByDigest> ReadTokens(const std::string& file) {
  NADIR_ASSIGN_OR_RETURN(const std::string text, ReadCredentialFile(file));
  absl::StatusOr<OwnersByDigest> owners = ParseTokens(text);
  if (!owners.ok()) return Invalid("{}: {}", file, std::string(owners.status().message()));
  return owners;
}

// Changes when the file is written or replaced.
std::string Stamp(const std::string& file) {
  struct stat facts {};
  if (stat(file.c_str(), &facts) != 0) return "absent";
  if (!S_ISREG(facts.st_mode)) return "pipe";  // It can be read only once.
  return fmt::format("{} {} {} {}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                     facts.st_ctim.tv_nsec);
}

}  // namespace

std::string_view OwnerName(std::string_view owner) { return owner.empty() ? kDefaultOwner : owner; }

std::string_view BearerToken(std::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  const bool bearer =
      absl::StartsWithIgnoreCase({authorization.data(), authorization.size()}, kScheme);
  return bearer ? authorization.substr(kScheme.size()) : "";
}

absl::StatusOr<OwnersByDigest> ParseTokens(std::string_view text) {
  OwnersByDigest owners;
  const std::vector<std::string> lines = absl::StrSplit(
      absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"}}), absl::ByAnyChar("\r\n"));
  for (size_t k = 0; k < lines.size(); ++k) {
    const absl::Status added = AddLine(lines[k], owners);
    if (!added.ok()) return Invalid("line {}: {}", k + 1, std::string(added.message()));
  }
  if (owners.empty()) return Invalid("has no token; write an owner, a space and a token on a line");
  return owners;
}

absl::StatusOr<std::unique_ptr<Tokens>> Tokens::Load(const std::string& file) {
  auto tokens = std::make_unique<Tokens>();
  const char* variable = std::getenv(kTokenVariable);
  tokens->required_ = !file.empty() || variable != nullptr;
  if (!file.empty()) {
    tokens->file_ = file;
    tokens->stamp_ = Stamp(file);
    NADIR_ASSIGN_OR_RETURN(tokens->owners_, ReadTokens(file));
  } else if (variable != nullptr) {
    // Empty is refused too: it comes from a secret that failed to arrive.
    const std::string token(absl::StripAsciiWhitespace(variable));
    const absl::Status sound = CheckToken(token);
    if (!sound.ok()) return Invalid("{}: {}", kTokenVariable, std::string(sound.message()));
    tokens->owners_ = OwnersByDigest{{Digest(token), ""}};
  }
  unsetenv(kTokenVariable);
  return tokens;
}

absl::StatusOr<std::string> Tokens::OwnerOf(std::string_view token) const {
  if (!required_) return "";
  if (token.empty()) return absl::UnauthenticatedError("this server needs a token");
  const std::string digest = Digest(token);
  const std::lock_guard lock(mutex_);
  if (!file_.empty()) Refresh();
  if (!owners_.ok()) {
    return absl::UnavailableError("the server cannot read its tokens; its log says why");
  }
  const auto found = owners_->find(digest);
  if (found == owners_->end()) return absl::UnauthenticatedError("the server refused the token");
  return found->second;
}

void Tokens::Refresh() const {
  const std::string stamp = Stamp(file_);
  const bool changed = std::exchange(stamp_, stamp) != stamp;
  if (!changed && owners_.ok()) return;
  owners_ = ReadTokens(file_);
  if (owners_.ok()) {
    LogInfo("tokens_reloaded", {{"tokens", std::ssize(*owners_)}});
  } else if (changed) {
    LogError("tokens_unreadable", {{"error", owners_.status()}});
  }
}

}  // namespace nadir
