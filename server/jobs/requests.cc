#include "server/jobs/requests.h"

#include "core/api/memory.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

constexpr size_t kMaxSpecBytes = size_t{1} << 20;

absl::StatusOr<Model> ReadWarmStart(const std::string& bytes, const Solver& solver) {
  absl::StatusOr<Model> model = ParseModel(bytes);
  const absl::Status sound = model.ok() ? solver.check_model(*model) : model.status();
  if (!sound.ok()) return Invalid("warm_start: {}", std::string(sound.message()));
  return model;
}

absl::Status CheckFits(const Spec& spec, const Dataset& dataset, const Limits& limits) {
  const int64_t fits = CountFits(spec, dataset);
  if (fits <= limits.fits) return absl::OkStatus();
  return OverLimit(fmt::format("the lambdas times the folds make {} fits", fits),
                   std::to_string(limits.fits), "--max-fits", "use a shorter path or fewer folds");
}

}  // namespace

absl::Status CheckLabel(std::string_view field, std::string_view text) {
  if (text.size() > kMaxLabelBytes) {
    return Invalid("{}: has {} bytes, and the most is {}", field, text.size(), kMaxLabelBytes);
  }
  if (text.find('\0') == std::string_view::npos) return absl::OkStatus();
  return Invalid("{}: must not hold a zero byte", field);
}

absl::Status CheckSequence(int64_t after_sequence) {
  return after_sequence < 0 ? Invalid("after_sequence: must not be negative") : absl::OkStatus();
}

absl::Status CheckSubmission(const v1::SubmitJobRequest& request, const Solver& solver,
                             const Limits& limits) {
  NADIR_RETURN_IF_ERROR(CheckMessage(request));
  NADIR_RETURN_IF_ERROR(CheckLabel("key", request.key()));
  NADIR_RETURN_IF_ERROR(CheckLabel("request_id", request.request_id()));
  NADIR_RETURN_IF_ERROR(CheckLabel("dataset_name", request.dataset_name()));
  if (request.spec().ByteSizeLong() > kMaxSpecBytes) {
    return Invalid("spec: is over the limit of {}", SizeText(kMaxSpecBytes));
  }
  const Spec spec = FromProto(request.spec());
  NADIR_RETURN_IF_ERROR(CheckSpec(spec));
  NADIR_RETURN_IF_ERROR(CheckFits(spec, {}, limits));
  if (request.warm_start().empty()) return absl::OkStatus();
  return ReadWarmStart(request.warm_start(), solver).status();
}

std::optional<double> CacheThatFits(Spec spec, const Dataset& dataset, int cores,
                                    int64_t memory_bytes) {
  if (spec.svm.kernel.value_or("linear") == "linear" || spec.svm.cache_size ||
      EstimateMemory(spec, dataset, cores) <= memory_bytes) {
    return std::nullopt;
  }
  spec.svm.cache_size = 1;
  const int64_t spare = memory_bytes - EstimateMemory(spec, dataset, cores);
  return static_cast<double>(std::max<int64_t>(spare >> 20, 1));
}

absl::StatusOr<int64_t> SizeJob(const Spec& spec, const Dataset& dataset, const Limits& limits,
                                int cores, int64_t memory_bytes) {
  NADIR_RETURN_IF_ERROR(CheckFits(spec, dataset, limits));
  const int64_t bytes = EstimateMemory(spec, dataset, cores);
  if (bytes <= memory_bytes) return bytes;
  const char* remedy = "use less data or a shorter path, or solve it without a server";
  if (EstimateMemory(spec, dataset, 1) <= memory_bytes)
    remedy = "give --threads 1, so that one fold is solved at a time";
  if (spec.svm.cache_size.value_or(0) * (1 << 20) >
      static_cast<double>(bytes - memory_bytes) + (1 << 20))
    remedy = "leave out --cache-size";
  return OverLimit(fmt::format("the job needs about {} of memory", SizeText(bytes)),
                   SizeText(memory_bytes), "--memory", remedy);
}

absl::Status CheckAgainstData(const v1::SubmitJobRequest& request, const Dataset& dataset,
                              const Solver& solver) {
  if (solver.validate == nullptr) return absl::OkStatus();
  const Spec spec = FromProto(request.spec());
  if (request.warm_start().empty()) return solver.validate(spec, dataset, nullptr);
  NADIR_ASSIGN_OR_RETURN(const Model warm_start, ReadWarmStart(request.warm_start(), solver));
  return solver.validate(spec, dataset, &warm_start);
}

}  // namespace nadir
