#include "client/cli/shared_parameters.h"

#include <fmt/format.h>

namespace nadir::cli {
namespace {

constexpr std::string_view kSolving = "Solving";

std::string_view Heading(std::string_view group) {
  if (group == "data") return "Columns";
  if (group == "svm") return "SVMs and ranking";
  if (group == "matrix") return "Matrices";
  if (group == "imaging") return "Images";
  if (group == "assimilation") return "Data assimilation";
  if (group == "tuning") return "Cross-validation";
  if (group == "method") return "Settings of a named algorithm";
  return group == "solver" ? kSolving : "Objective";
}

}  // namespace

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Parameter Required(std::string name, OptionSlot slot, std::string help,
                   std::string_view value_name) {
  return {.name = std::move(name),
          .slot = slot,
          .value_name = value_name,
          .help = std::move(help),
          .required = true};
}

Parameters ServerParameters(Arguments& arguments) {
  Parameters flags = {
      {"--server", &arguments.server, "HOST:PORT",
       "The server, after tls:// if it uses TLS (default: $NADIR_SERVER)"},
      {"--token-file", &arguments.token_file, "FILE",
       "Holds your token (default: $NADIR_TOKEN is the token)"},
      {"--tls-ca", &arguments.tls_ca, "FILE",
       "The certificate to trust (default: $NADIR_TLS_CA, else the system's)"},
      {"--allow-plaintext", &arguments.allow_plaintext, "",
       "Send the token to another machine without TLS (or set NADIR_ALLOW_PLAINTEXT=1)"},
  };
  for (Parameter& flag : flags) flag.heading = "Server";
  return flags;
}

Parameters InputParameters(Arguments& arguments, std::string help) {
  Parameters flags = {
      {"--y", &arguments.y, "FILE", "A second file that holds the response"},
      {"--format",
       &arguments.format,
       "NAME",
       "INPUT's format (default: its name or content tells)",
       {"csv", "tsv", "table", "libsvm", "npy", "mtx", "bed", "image"}},
      {"--header", &arguments.header, "", "A table's first row names its columns"},
      {"--no-header", &arguments.no_header, "", "It does not; the columns are V1, V2, ..."},
      {"--decimal",
       &arguments.decimal,
       "MARK",
       "A table's decimal mark",
       {"point", "comma", ".", ","}},
  };
  for (Parameter& flag : flags) flag.heading = "Reading";
  return Parameters{Required("INPUT", &arguments.input, std::move(help))} + flags;
}

Parameter SpecParameter(const OptionInfo& option, Spec& spec) {
  return {.name = option.Flag(),
          .slot = option.slot(spec),
          .value_name = option.value_name,
          .help = std::string(option.help),
          .choices = option.choices,
          .heading = Heading(option.group),
          .option = &option};
}

Parameters RequestParameters(Arguments& arguments) {
  std::vector<std::string_view> names;
  for (const ProblemInfo& problem : Problems()) names.push_back(problem.name);
  Parameters parameters =
      Parameters{Required("PROBLEM", &arguments.problem, fmt::to_string(fmt::join(names, ", ")))} +
      InputParameters(arguments, "A data file, - for standard input, or dataset:ID on a server");
  for (const OptionInfo& option : Options()) {
    parameters.push_back(SpecParameter(option, arguments.spec));
    parameters.back().is_meant = [&arguments, &option] {
      const ProblemInfo* problem = FindProblem(arguments.problem.value_or(""));
      return problem != nullptr && problem->Takes(option.name);
    };
  }
  parameters.push_back(
      {"--warm-start", &arguments.warm_start, "MODEL", "Start from this model", {}, kSolving});
  return parameters;
}

Parameter ImageParameter(Arguments& arguments) {
  return {"--image", &arguments.image, "FILE",
          "Write the result of denoise or deblur, as .png, .tif, .jpg or .npy"};
}

Parameters ReportParameters(Arguments& arguments) {
  return {
      {"--json", &arguments.json, "", "Print the result as one JSON object"},
      {"--all", &arguments.all, "", "List every coefficient and every lambda"},
      {"--trace", &arguments.trace, "FILE", "Write iteration,seconds,objective,gap as CSV"},
      ImageParameter(arguments),
  };
}

}  // namespace nadir::cli
