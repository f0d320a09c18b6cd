#include "client/cli/autoencoder_presentation.h"

#include <fmt/core.h>

#include "client/cli/learning_pictures.h"
#include "client/cli/network_presentation.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

class CodePresentation final : public PerceptronPresentation {
 public:
  std::string InWords(const Model& model) const override {
    const LearningOptions& learning = model.spec.learning;
    std::string words = fmt::format("{}, a code of {}", PerceptronPresentation::InWords(model),
                                    learning.hidden.back());
    if (learning.pretrain == "rbm") words += ", pretrained";
    if (const auto epochs = learning.pretrain_epochs) words += " for " + Counted(*epochs, "epoch");
    return words;
  }

  std::vector<std::string_view> Pictures(const Model& model) const override {
    std::vector<std::string_view> kinds = PerceptronPresentation::Pictures(model);
    kinds.emplace_back("reconstructions");
    return kinds;
  }

  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override {
    return kind == "reconstructions" ? DrawReconstructions(model, arguments)
                                     : PerceptronPresentation::Draw(kind, model, arguments);
  }
};

}  // namespace

const Presentation& AutoencoderPresentation() {
  static const CodePresentation kPresentation;
  return kPresentation;
}

}  // namespace nadir::cli
