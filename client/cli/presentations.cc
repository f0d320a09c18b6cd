// The presentation of each family.
#include "client/cli/assimilation_presentation.h"
#include "client/cli/autoencoder_presentation.h"
#include "client/cli/dictionary_presentation.h"
#include "client/cli/graph_presentation.h"
#include "client/cli/image_presentation.h"
#include "client/cli/low_rank_presentation.h"
#include "client/cli/network_presentation.h"
#include "client/cli/presentation.h"
#include "client/cli/robust_pca_presentation.h"
#include "client/cli/svm_presentation.h"
#include "core/types/catalogue.h"

namespace nadir::cli {

const Presentation& PresentationOf(const Model& model) {
  static const Presentation kCoefficients;
  static const std::map<Family, const Presentation*> kOthers = {
      {Family::kSvm, &SvmPresentation()},
      {Family::kNetwork, &NetworkPresentation()},
      {Family::kAutoencoder, &AutoencoderPresentation()},
      {Family::kAssimilation, &AssimilationPresentation()},
      {Family::kDictionary, &DictionaryPresentation()},
      {Family::kRobustPca, &RobustPcaPresentation()},
      {Family::kImaging, &ImagePresentation()},
      {Family::kGraphicalLasso, &GraphPresentation()},
      {Family::kLowRank, &LowRankPresentation()},
  };
  const auto found = kOthers.find(FindProblem(model.spec.problem)->family);
  return found != kOthers.end() ? *found->second : kCoefficients;
}

}  // namespace nadir::cli
