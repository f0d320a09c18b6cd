#include "client/cli/image_output.h"

#include <filesystem>

#include "client/cli/inputs.h"
#include "client/io/image_file.h"
#include "core/api/verify.h"
#include "core/types/attachment.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

const Tensor& ImageOf(const Model& model) { return *model.MainFit().annex.Find("image"); }

bool HoldsInputOf(const Model& model, const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  const absl::StatusOr<Input> found = ReadInput(path, {.allows_channels = true});
  if (!found.ok()) return false;
  const Dataset& dataset = found->dataset;
  const absl::StatusOr<Attachment> kernel = FindAttachment(model.annex, "blur");
  if (kernel.ok() && kernel->rows == dataset.rows && kernel->columns == dataset.MatrixColumns())
    return true;
  const absl::StatusOr<Verification> verification = Verify(model, dataset);
  return verification.ok() && verification->holds;
}

}  // namespace

absl::Status CheckRestoresImage(const Arguments& arguments, const std::string& problem) {
  const ProblemInfo* info = FindProblem(problem);
  if (!arguments.image || info == nullptr || info->family == Family::kImaging)
    return absl::OkStatus();
  return Invalid("--image: {} restores no image; it goes with denoise and deblur", problem);
}

absl::Status CheckImageSuits(const Arguments& arguments, const Dataset& dataset) {
  if (!arguments.image) return absl::OkStatus();
  // The solve says what is wrong with a dataset that is no image.
  const absl::StatusOr<ImageLayout> layout = LayoutOf(dataset);
  return CheckImageFormat(*arguments.image, layout.ok() ? &*layout : nullptr);
}

absl::Status CheckImageSuits(const Arguments& arguments, const Model& model) {
  if (!arguments.image) return absl::OkStatus();
  NADIR_RETURN_IF_ERROR(CheckRestoresImage(arguments, model.spec.problem));
  NADIR_ASSIGN_OR_RETURN(const ImageLayout layout, LayoutOf(ImageOf(model), model.annex));
  NADIR_RETURN_IF_ERROR(CheckImageFormat(*arguments.image, &layout));
  const bool names_source =
      arguments.input && arguments.input != "-" && !DatasetId(*arguments.input);
  if (names_source || !HoldsInputOf(model, *arguments.image)) return absl::OkStatus();
  return Invalid("--image: {} holds an input of this model; name another file", *arguments.image);
}

absl::Status SaveImage(const Arguments& arguments, Model& model) {
  if (!arguments.image) return absl::OkStatus();
  NADIR_ASSIGN_OR_RETURN(const ImageLayout layout, LayoutOf(ImageOf(model), model.annex));
  NADIR_ASSIGN_OR_RETURN(const WrittenImage written,
                         WriteImage(*arguments.image, layout, ImageOf(model)));
  model.path.back().quantities["clipped"] = static_cast<double>(written.clipped);
  std::string note =
      fmt::format("Saved the image as {}, with {} bits a sample.", *arguments.image, written.depth);
  if (written.clipped > 0) {
    note += fmt::format(" {} of its {} samples lay outside [0, {}], and are clipped there.",
                        written.clipped, layout.shape.samples(), layout.traits.white.value_or(1));
  }
  model.summary.notes.push_back(std::move(note));
  return absl::OkStatus();
}

}  // namespace nadir::cli
