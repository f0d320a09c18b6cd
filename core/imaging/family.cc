#include "core/imaging/family.h"

#include "core/api/claims.h"
#include "core/imaging/algorithms.h"
#include "core/imaging/restore.h"
#include "core/types/attachment.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace imaging {
namespace {

// The model has passed Check.
ImageLayout LayoutIn(const Model& model) {
  return *LayoutOf(EstimateIn(model.MainFit().annex).image, model.annex);
}

std::string SizeInWords(const ImageShape& shape) { return ImageLayout{shape}.InWords(); }

absl::Status CheckEarlier(const Spec& spec, const Restoration& problem, const Model* earlier) {
  if (earlier == nullptr) return absl::OkStatus();
  if (earlier->spec.problem != spec.problem) {
    return Invalid("warm_start: the model is of {}, not of {}; give one of this problem",
                   earlier->spec.problem, spec.problem);
  }
  NADIR_RETURN_IF_ERROR(CheckModel(*earlier));
  if (const ImageShape shape = LayoutIn(*earlier).shape; shape != problem.shape()) {
    return Invalid("warm_start: the model's image has {}, and this one {}; give one of this size",
                   SizeInWords(shape), SizeInWords(problem.shape()));
  }
  return absl::OkStatus();
}

// What a model keeps of its dataset, in arrays of its own.
absl::StatusOr<Annex> KeptFrom(const Spec& spec, const Restoration& problem,
                               const Dataset& dataset) {
  Annex kept;
  problem.traits().AddTo(kept);
  if (problem.deblurs() && !NamesGaussian(spec)) {
    NADIR_ASSIGN_OR_RETURN(const Attachment kernel, FindAttachment(dataset.annex, "blur"));
    Attach(kernel, "blur", kept);
  }
  for (auto& entry : kept.arrays) {
    Tensor& array = entry.second;
    if (array.owner) continue;
    array = std::visit(
        [&](auto all) { return Tensor::Of(std::vector(all.begin(), all.end()), array.shape); },
        array.values);
  }
  return kept;
}

class Imaging final : public FamilySolver {
 public:
  absl::Status Validate(const Spec& spec, const Dataset& dataset,
                        const Model* warm_start) const override {
    NADIR_ASSIGN_OR_RETURN(const Restoration problem,
                           Restoration::From(spec, dataset, dataset.annex));
    return CheckEarlier(spec, problem, warm_start);
  }

  absl::StatusOr<Model> Solve(const Spec& spec, const Dataset& dataset,
                              const Monitor& monitor) const override {
    NADIR_ASSIGN_OR_RETURN(const Restoration problem,
                           Restoration::From(spec, dataset, dataset.annex));
    NADIR_RETURN_IF_ERROR(CheckEarlier(spec, problem, monitor.hooks().warm_start));
    NADIR_RETURN_IF_ERROR(CheckEarlier(spec, problem, monitor.resume()));
    Model model{.spec = spec};
    NADIR_ASSIGN_OR_RETURN(model.annex, KeptFrom(spec, problem, dataset));
    Restore(problem, monitor, model);
    return model;
  }

  absl::Status Check(const Model& model) const override {
    NADIR_RETURN_IF_ERROR(Require(model.path.size() == 1, "it holds several images"));
    const Fit& fit = model.path[0];
    const auto [image, field, residual] = EstimateIn(fit.annex);
    const absl::StatusOr<ImageLayout> layout = LayoutOf(image, model.annex);
    NADIR_RETURN_IF_ERROR(Require(layout.ok(), "its image is malformed"));
    const auto [height, width, channels] = layout->shape;
    const bool deblurs = model.spec.problem == "deblur";
    NADIR_RETURN_IF_ERROR(Require(
        field.HasShape({2, channels, height, width}) && (!deblurs || residual.shape == image.shape),
        "its dual point does not match its image"));
    NADIR_RETURN_IF_ERROR(
        Require(!deblurs || (fit.lambda > 0 && FindKernel(model.spec, model.annex).ok()),
                "its blur is malformed"));
    return Require(
        std::isfinite(fit.lambda) && image.IsFinite() && field.IsFinite() && residual.IsFinite(),
        "a number in it is not finite");
  }

  absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) const override {
    NADIR_ASSIGN_OR_RETURN(const Restoration problem,
                           Restoration::From(model.spec, dataset, model.annex));
    if (const ImageShape shape = LayoutIn(model).shape; shape != problem.shape()) {
      return Invalid("this image has {}, and the model's {}; verify needs the one that was solved",
                     SizeInWords(problem.shape()), SizeInWords(shape));
    }
    const Fit& fit = model.path[0];
    const double rounding = 64 * kEpsilon * problem.magnitude();
    const Recheck recheck{.found = CertificateOf(problem, {.parts = fit.annex}, fit.lambda),
                          .objective_allowance =
                              static_cast<double>(problem.shape().samples()) * rounding * rounding};
    return JudgeClaims(model, {&recheck, 1});
  }

  // The image has the axes of the input: height, width and any channels.
  std::vector<ExportedArray> Export(const Model& model) const override {
    const ImageLayout layout = LayoutIn(model);
    const ImageShape shape = layout.shape;
    const Tensor image = EstimateIn(model.MainFit().annex).image;
    std::vector<ExportedArray> arrays = {ExportTensor("image", image)};
    arrays[0].shape = {shape.height, shape.width};
    if (layout.traits.channels) {
      arrays[0].shape.push_back(shape.channels);
      arrays[0].fill_row = [image, shape](int64_t pixel, std::span<double> values) {
        for (int64_t c = 0; c < shape.channels; ++c) values[c] = image[c * shape.pixels() + pixel];
      };
    }
    if (layout.traits.alpha) arrays.push_back(ExportTensor("alpha", *layout.traits.alpha));
    for (ExportedArray& array : ExportPath(model)) arrays.push_back(std::move(array));
    return arrays;
  }

  double SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const override {
    const absl::StatusOr<ImageLayout> layout = LayoutOf(dataset);
    if (!layout.ok()) return 0;
    const auto [height, width, channels] = layout->shape;
    const bool deblurs = spec.problem == "deblur";
    const std::string name = spec.solver.algorithm.value_or("auto");
    const bool is_general = name != "auto" && !IsSpecialized(name);
    // Tighter tolerances move to double precision.
    const double single = deblurs ? 190 : 48;
    const double per_sample = is_general ? 900 : Tolerance(spec) < 1e-5 ? 2.2 * single : single;
    // A transform fills up both sides, and each thread has lines of its own.
    const auto padded = static_cast<double>((height + 32) * (width + 32));
    const auto lines = static_cast<double>(threads * std::max(height, width));
    return per_sample * static_cast<double>(height * width * channels) +
           (deblurs || is_general ? 64 * padded + 800 * lines : 0);
  }
};

}  // namespace
}  // namespace imaging

const FamilySolver& ImagingSolver() {
  static const imaging::Imaging kSolver;
  return kSolver;
}

}  // namespace nadir
