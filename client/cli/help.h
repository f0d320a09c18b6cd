// The text of --help, from the command table and the catalogue.
#pragma once

#include <string>

#include "client/cli/commands.h"
#include "core/types/catalogue.h"

namespace nadir::cli {

// `path` is how the command is typed: "nadir data put". With a `problem`, the help is narrowed to
// its options, penalties and algorithms.
std::string Help(const Command& command, const std::string& path, const ProblemInfo* problem);

}  // namespace nadir::cli
