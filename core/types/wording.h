// Pieces of messages: quoted text, lists of names, and suggestions for misspelt ones.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace nadir {

// 'text', cut short if it is long.
std::string Quoted(std::string_view text);

// "1 row", "2 rows". `noun` takes a plain s.
std::string Counted(int64_t count, std::string_view noun);

// "a, b, c"; a long list ends in "and 12 more".
std::string Listed(std::span<const std::string_view> names);
std::string Listed(std::span<const std::string> names);

// " (did you mean 'x'?)" for a name that differs by its case or a slip of typing, else empty.
std::string Suggestion(std::string_view typed, std::span<const std::string_view> names);

}  // namespace nadir
