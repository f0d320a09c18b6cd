// The parameters that several commands take. Their slots point into `arguments`.
#pragma once

#include <string>
#include <vector>

#include "client/cli/arguments.h"
#include "client/cli/parameter.h"

namespace nadir::cli {

using Parameters = std::vector<Parameter>;

Parameters operator+(Parameters first, const Parameters& second);

// A parameter that must be given.
Parameter Required(std::string name, OptionSlot slot, std::string help,
                   std::string_view value_name = "");

Parameters ServerParameters(Arguments& arguments);

// INPUT, and the flags that say how to read it.
Parameters InputParameters(Arguments& arguments, std::string help);

// One option of the catalogue.
Parameter SpecParameter(const OptionInfo& option, Spec& spec);

// PROBLEM, INPUT, every option of the catalogue, and --warm-start.
Parameters RequestParameters(Arguments& arguments);

Parameter ImageParameter(Arguments& arguments);

// --json, --all, --trace and --image.
Parameters ReportParameters(Arguments& arguments);

}  // namespace nadir::cli
