#include "core/kernel/kernel_svm.h"

#include <chrono>

#include "core/kernel/certificate.h"
#include "core/kernel/decomposition.h"
#include "core/kernel/table.h"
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

  // A table takes its memory from the cache.
  void Expect(const Outlook& outlook) {
    const double bytes = std::pow(static_cast<double>(outlook.rows.size()), 2) * sizeof(double);
    const auto pays = [&](double share) { return TablePays(coding_, outlook, share); };
    if (bytes > 0.6 * settings_.cache_bytes || !pays(1)) return;
    if (!pays(0) && !pays(GuessSupportShare(outlook))) return;
    coding_.table = std::make_shared<const Table>(coding_, features_, outlook.rows);
    settings_.cache_bytes -= bytes;
  }

  std::unique_ptr<BinaryProblem> Pose(TwoClasses classes) const override {
    return std::make_unique<KernelProblem>(Task(features_, settings_, coding_, std::move(classes)));
  }

 private:
  // From a rough solve on a few rows. The share falls as rows are added, unless it is near 1.
  double GuessSupportShare(const Outlook& outlook) const {
    constexpr Index kRows = 160;
    constexpr int kMostSteps = 3;
    const TwoClasses& all = outlook.example;
    Indices sample = Consecutive(std::min(kRows, all.signs.size()));
    const auto rows = std::ssize(sample);
    for (Index& position : sample) position = position * all.signs.size() / rows;
    const Task task(
        features_, settings_, coding_,
        {Pick(all.rows, sample), Gather(all.signs, sample), Gather(all.weights, sample)});
    Estimate estimate(task);
    const auto pilot = MakeDecomposition(task, Vector::Zero(rows), estimate);
    const Goal goal{outlook.lambda, 0.05};
    pilot->Begin({&goal, 1});
    for (int step = 0; step < kMostSteps; ++step) {
      if (const StepResult result = pilot->Step(); result.certificate || result.stalled) break;
    }
    const double share = (estimate.beta().array() != 0).cast<double>().mean();
    return std::pow(share, 1 + 0.6 * std::log(std::max(outlook.problem_rows / kRows, 1.0)));
  }

  const Features& features_;
  SvmSettings settings_;
  Coding coding_;
};

}  // namespace
}  // namespace kernel

std::unique_ptr<PreparedRows> PrepareKernelRows(const Features& features,
                                                const SvmSettings& settings,
                                                const Outlook* outlook) {
  auto prepared = std::make_unique<kernel::PreparedKernelRows>(features, settings);
  try {
    if (outlook != nullptr) prepared->Expect(*outlook);
  } catch (const Interrupted&) {
    // The rows serve as well without.
  }
  return prepared;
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
