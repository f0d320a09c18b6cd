// `nadir plot`: a picture of a saved model.
#include <absl/algorithm/container.h>

#include "client/cli/commands.h"
#include "client/cli/graph_presentation.h"
#include "client/cli/inputs.h"
#include "client/cli/picture_file.h"
#include "client/cli/presentation.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {

Outcome RunPlot(const Arguments& arguments) {
  constexpr std::string_view kReconstructions = "reconstructions";
  NADIR_RETURN_IF_ERROR(CheckPicturePath("-o", *arguments.output, NamedInputs(arguments)));
  NADIR_ASSIGN_OR_RETURN(Model model, LoadModel(*arguments.model));
  NADIR_RETURN_IF_ERROR(ApplyGraphFlags(arguments, model));
  const Presentation& presentation = PresentationOf(model);
  const std::vector<std::string_view> kinds = presentation.Pictures(model);
  const std::string_view usual = arguments.input ? kReconstructions : kinds.front();
  const std::string kind =
      arguments.kind.value_or(std::string(arguments.against ? "convergence" : usual));
  if (arguments.input && (kind != kReconstructions || !absl::c_linear_search(kinds, kind))) {
    return Invalid("{}: only the reconstructions of an autoencoder or a dictionary take an INPUT",
                   *arguments.input);
  }
  if (!absl::c_linear_search(kinds, kind)) {
    return Invalid("--kind: a model of {} has the pictures {}", model.spec.problem, Listed(kinds));
  }
  if (arguments.against && kind != "convergence") {
    return Invalid("--against: goes with --kind convergence only");
  }
  const bool has_tiles = kind == "weights" || kind == "atoms" || kind == kReconstructions;
  if (!arguments.spec.matrix.shape.empty() && !has_tiles) {
    return Invalid("--shape: goes with --kind weights, atoms and reconstructions only");
  }
  NADIR_ASSIGN_OR_RETURN(const std::string picture, presentation.Draw(kind, model, arguments));
  NADIR_RETURN_IF_ERROR(SavePicture(*arguments.output, picture));
  return ExitCode::kSuccess;
}

}  // namespace nadir::cli
