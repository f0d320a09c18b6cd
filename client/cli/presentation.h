// How the models of a family are shown. The defaults suit those that have coefficients.
#pragma once

#include <absl/status/statusor.h>

#include "client/cli/arguments.h"
#include "client/cli/report.h"
#include "core/types/dataset.h"
#include "plot/chart.h"

namespace nadir::cli {

class Presentation {
 public:
  virtual ~Presentation() = default;

  // "lasso, 442 rows, 10 features, response 'Y'"
  virtual std::string InWords(const Model& model) const;
  // "relative duality gap"
  virtual std::string_view GapInWords(const Model& model) const;
  // Those of the report between its heading and its scores. Empty ones are left out.
  virtual std::vector<std::string> Sections(const Model& model, const ReportOptions& options) const;

  // The values of --kind that suit the problem, the default for this model first.
  virtual std::vector<std::string_view> Pictures(const Model& model) const;
  // The SVG of one of them. The default draws "convergence", "cv" and "path".
  virtual absl::StatusOr<std::string> Draw(std::string_view kind, const Model& model,
                                           const Arguments& arguments) const;

  // What `export` writes as NAME.csv besides the arrays: ids, edges.
  virtual std::vector<std::pair<std::string, Dataset>> Tables(const Model& /*model*/) const {
    return {};
  }

 protected:
  // Under --title, else `title`, and the model in words.
  std::string Render(plot::Figure figure, std::string title, const Model& model,
                     const Arguments& arguments) const;
};

const Presentation& PresentationOf(const Model& model);

}  // namespace nadir::cli
