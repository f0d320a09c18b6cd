#include "core/kernel/kernel_svm.h"

#include <chrono>

#include "core/kernel/certificate.h"
#include "core/kernel/decomposition.h"
#include "core/kernel/working_set.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace kernel {
namespace {

// How long a check goes on although the solve has to stop.
constexpr std::chrono::milliseconds kGrace(400);

class KernelProblem final : public BinaryProblem {
 public:
  explicit KernelProblem(Task task) : task_(std::move(task)), latest_(task_) {}

  std::string_view Fastest(double /*lambda*/) const override { return "smo"; }

  std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view /*name*/, const Start& start) override {
    return MakeDecomposition(task_, start.point.Dense(task_.size() + 1).head(task_.size()),
                             latest_);
  }

  Certificate Certify(const Point& point, double lambda) override {
    const Placement placement = Resolve(point);
    const InterruptScope scope(nullptr);
    return Judge(task_, latest_, placement, lambda);
  }

  Vector Scores(const Point& point) override {
    const Placement placement = Resolve(point);
    return placement.scale * latest_.scores().array() + placement.intercept;
  }

 private:
  // Turns latest_ to the point, and refines it unless a stop cannot wait for that.
  Placement Resolve(const Point& point) {
    const Vector values = point.Dense(task_.size() + 1);
    const Vector beta = values.head(task_.size());
    const std::optional<double> scale = latest_.ScaleOf(beta);
    if (!scale) latest_ = Estimate(task_, beta);
    const Placement placement{scale.value_or(1),
                              task_.settings.has_intercept ? values[task_.size()] : 0};
    const InterruptScope::Condition* should_stop = InterruptScope::Current();
    const auto deadline = std::chrono::steady_clock::now() + kGrace;
    const InterruptScope::Condition is_late = [&] {
      return std::chrono::steady_clock::now() > deadline && (*should_stop)();
    };
    const bool has_bounds = latest_.doubt().allFinite();
    const InterruptScope scope(should_stop != nullptr && has_bounds ? &is_late : nullptr);
    try {
      latest_.Refine(placement);
    } catch (const Interrupted&) {
      // The doubt that is left goes into the gap.
    }
    return placement;
  }

  Task task_;
  Estimate latest_;
};

class PreparedKernelRows final : public PreparedRows {
 public:
  PreparedKernelRows(const Features& features, const SvmSettings& settings)
      : features_(features),
        settings_(settings),
        coding_(ChooseCoding(settings.kernel, features)) {}

  std::unique_ptr<BinaryProblem> Pose(TwoClasses classes) const override {
    return std::make_unique<KernelProblem>(Task(features_, settings_, coding_, std::move(classes)));
  }

 private:
  const Features& features_;
  SvmSettings settings_;
  Coding coding_;
};

}  // namespace
}  // namespace kernel

std::unique_ptr<PreparedRows> PrepareKernelRows(const Features& features,
                                                const SvmSettings& settings) {
  return std::make_unique<kernel::PreparedKernelRows>(features, settings);
}

double KernelBytes(double rows, double columns, double entries, const SvmSettings& settings) {
  // A check packs its rows and the support, beside the search's copy. Dense rows come in panels.
  const double packed =
      kernel::StaysSparse(rows, columns, entries) ? 2 * entries : (rows + 96) * columns;
  const double working_rows = std::min<double>(rows + 16, kernel::kMostWorkingRows);
  const double doubles = 3 * packed + 48 * rows + 4 * working_rows * working_rows;
  return settings.cache_bytes + settings.side_by_side * doubles * sizeof(double);
}

}  // namespace nadir
