// The catalogue's algorithms, for `nadir problems` and the help.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nadir::cli {

// `auto` and the named algorithms: what each is, what it cannot handle, and its own options.
std::string AlgorithmList(std::span<const std::string_view> names);

}  // namespace nadir::cli
