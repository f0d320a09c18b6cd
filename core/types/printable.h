// Showing text that came from outside.
#pragma once

#include <string>
#include <string_view>

namespace nadir {

// `text` on one line with nothing that a terminal would obey: control characters become escapes
// such as \x1b, and bytes that are not UTF-8 become U+FFFD.
std::string Printable(std::string_view text);

}  // namespace nadir
