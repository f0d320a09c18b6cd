#include "client/cli/image_presentation.h"

#include <fmt/core.h>

#include "client/cli/layout.h"
#include "core/types/image.h"

namespace nadir::cli {
namespace {

std::string NoiseInWords(const Model& model) {
  if (model.spec.imaging.noise) return "as given; lambda is chosen so that the residual matches it";
  if (model.MainFit().quantities.contains("noise_is_smoothed"))
    return "estimated at half the image's size, as it is smoothed; lambda follows from it";
  return model.spec.problem == "deblur"
             ? "estimated from the image; lambda follows from it"
             : "estimated from the image; lambda is chosen for the least expected error";
}

class Images final : public Presentation {
 public:
  std::string InWords(const Model& model) const override {
    const auto layout = LayoutOf(*model.MainFit().annex.Find("image"), model.annex);
    const auto& blur = model.spec.imaging.blur;
    return fmt::format("{}, {}{}", model.spec.problem, layout->InWords(),
                       blur ? ", blur " + *blur : "");
  }

  std::vector<std::string> Sections(const Model& model,
                                    const ReportOptions& /*options*/) const override {
    const Spec& spec = model.spec;
    const auto& quantities = model.MainFit().quantities;
    TextTable table("<><");
    const auto add = [&](const char* name, const std::string& meaning) {
      if (const auto found = quantities.find(name); found != quantities.end())
        table.AddRow({name, fmt::format("{:.4g}", found->second), meaning});
    };
    add("noise", NoiseInWords(model));
    add("residual", spec.problem == "deblur"
                        ? "root mean square of the input less the result, blurred again"
                        : "root mean square of the input less the result");
    return {"Image\n" + table.Render("  ")};
  }

  std::vector<std::string_view> Pictures(const Model& /*model*/) const override {
    return {"convergence"};
  }
};

}  // namespace

const Presentation& ImagePresentation() {
  static const Images kImages;
  return kImages;
}

}  // namespace nadir::cli
