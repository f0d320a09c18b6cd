#include "core/linear/fold_paths.h"

#include <algorithm>

#include "core/linear/path.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// Adds the measure of each point on the rows held out.
void Measure(const Instance& instance, const HeldOut& held_out, std::span<const Point> points,
             std::vector<double>& measures) {
  const Composite form = instance.form();
  std::vector<const Point*> pointers;
  for (const Point& point : points) pointers.push_back(&point);
  const Block scores = form.Scores(pointers, held_out.rows()).array() + instance.response_center();
  const size_t size = scores.rows() * form.outputs();
  for (size_t b = 0; b < points.size(); ++b) {
    measures.push_back(held_out.Measure({scores.data() + b * size, size}));
  }
}

}  // namespace

absl::StatusOr<FoldPath> LinearFolds::operator()(const FoldRequest& request) const {
  const HeldOut held_out(spec, prepared.observations, folds, request.fold);
  NADIR_ASSIGN_OR_RETURN(const auto instance,
                         Instance::Make(spec, dataset, prepared.observations,
                                        held_out.TrainingWeights(), prepared.check));
  const Composite form = instance->form();
  const Index batch =
      std::max<Index>(2'000'000 / (std::ssize(held_out.rows()) * form.outputs()), 1);
  FoldResult result{.weight = held_out.total_weight()};
  std::vector<Point> points;
  const Outcome gravest =
      Path(spec, form, request.monitor).Run(request.lambdas, nullptr, [&](Outcome outcome) {
        points.push_back(std::move(outcome.point));
        if (std::ssize(points) == batch)
          Measure(*instance, held_out, std::exchange(points, {}), result.measures);
        request.after_fit();
      });
  if (!points.empty() && !request.monitor.StopReason())
    Measure(*instance, held_out, points, result.measures);
  return FoldPath{std::move(result), EndedWell(spec, gravest.ending)};
}

}  // namespace nadir
