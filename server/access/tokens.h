// Who may call, and as whom. Each token names an owner, and an owner may have several.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace nadir {

// The owner of everything on a server without tokens is "", which people know as "default".
std::string_view OwnerName(std::string_view owner);

// The token in an Authorization header's value, or empty.
std::string_view BearerToken(std::string_view authorization);

// Owners by the SHA-256 of their tokens, so that a lookup's time says nothing about any token.
using OwnersByDigest = std::map<std::string, std::string>;

// Lines of "OWNER TOKEN"; # starts a comment. An error names the line, and quotes nothing from it.
absl::StatusOr<OwnersByDigest> ParseTokens(std::string_view text);

// Safe to use from many threads.
class Tokens {
 public:
  // From `file`; if that is empty, the default owner's token from NADIR_TOKEN, which then leaves
  // the environment so that no worker inherits it. With neither, everyone is the default owner.
  static absl::StatusOr<std::unique_ptr<Tokens>> Load(const std::string& file);

  bool required() const { return required_; }

  // UNAUTHENTICATED for an unknown token. A change to the file counts from the next call, and while
  // the file is broken every call is UNAVAILABLE: it may have been edited to shut someone out.
  absl::StatusOr<std::string> OwnerOf(std::string_view token) const;

 private:
  void Refresh() const;  // Needs mutex_.

  bool required_ = false;
  std::string file_;
  mutable std::mutex mutex_;
  mutable std::string stamp_;                      // Of the file as last read. Guarded by mutex_.
  mutable absl::StatusOr<OwnersByDigest> owners_;  // Guarded by mutex_.
};

}  // namespace nadir
