// Building and passing on absl::Status errors.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <utility>

namespace nadir {

// Bad input. The message names the place and the remedy.
template <class... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace nadir

#define NADIR_RETURN_IF_ERROR(expression)                                   \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

#define NADIR_JOIN_TOKENS(a, b) a##b
#define NADIR_JOIN(a, b) NADIR_JOIN_TOKENS(a, b)
#define NADIR_ASSIGN_OR_RETURN(target, expression)                                        \
  auto NADIR_JOIN(result_, __LINE__) = (expression);                                      \
  if (!NADIR_JOIN(result_, __LINE__).ok()) return NADIR_JOIN(result_, __LINE__).status(); \
  target = std::move(NADIR_JOIN(result_, __LINE__)).value()
