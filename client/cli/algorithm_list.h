// The catalogue's algorithms, for `nadir problems` and the help.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/types/catalogue.h"

namespace nadir::cli {

// `auto` and the named algorithms: what each is, what it cannot handle, and those of its options
// that `problem` takes, unless that is null.
std::string AlgorithmList(std::span<const std::string_view> names, const ProblemInfo* problem);

}  // namespace nadir::cli
