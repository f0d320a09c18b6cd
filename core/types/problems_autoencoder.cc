// The catalogue's autoencoder.
#include "core/types/problems_network.h"

namespace nadir {
namespace {

absl::Status Check(const Spec& spec) {
  if (spec.learning.pretrain_epochs && spec.learning.pretrain != "rbm")
    return OptionError("pretrain_epochs", "goes with --pretrain rbm only");
  return CheckTraining(spec);
}

}  // namespace

ProblemInfo AutoencoderProblem() {
  return WithTraining(
      {.name = "autoencoder",
       .summary = "A deep network that squeezes each row into a short code, and rebuilds it",
       .objective = "mean squared reconstruction error + lambda penalty(weights)",
       .family = Family::kAutoencoder,
       .response = ResponseKind::kNone,
       .options = {"ignore", "categorical", "missing", "weights", "standardize", "pretrain",
                   "pretrain_epochs"},
       .example = "images.npy --hidden 1000,500,250,30",
       .uses = {"predict", "transform", "score"},
       .help = {{"hidden",
                 "The encoder's widths, the last being the code's; the decoder mirrors them "
                 "(default 1000,500,250,30 for 500 to 10,000 features)"},
                {"activation", "That of every hidden layer but the code (default relu)"},
                {"standardize", "Let every column count alike, whatever its units"},
                {"epochs", "The passes over the rows (default 5 to 200, by their number)"},
                {"pretrain_epochs", "The epochs of each machine (default 1 to 50, by the rows)"}},
       .check = Check});
}

}  // namespace nadir
