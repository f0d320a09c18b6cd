// The report and the pictures of a trained perceptron.
#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

class PerceptronPresentation : public Presentation {
 public:
  // The layers, and how they were trained.
  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& options) const override;
  // "learning" and "weights".
  std::vector<std::string_view> Pictures(const Model& model) const override;
  absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                   const Arguments& arguments) const override;
};

const Presentation& NetworkPresentation();

}  // namespace nadir::cli
