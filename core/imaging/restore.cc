#include "core/imaging/restore.h"

#include <fmt/core.h>

#include "core/driver/path_recorder.h"
#include "core/imaging/algorithms.h"
#include "core/imaging/gradient.h"
#include "core/imaging/noise.h"
#include "core/types/catalogue.h"

namespace nadir::imaging {
namespace {

// The fit so far: its lambda, and as "noise" what that was chosen for.
Fit ChooseLambda(const Restoration& problem, const Spec& spec, const Monitor& monitor) {
  if (!spec.linear.lambda.empty()) return {.lambda = spec.linear.lambda[0]};
  Noise noise = spec.imaging.noise ? Noise{*spec.imaging.noise} : EstimateNoise(problem);
  Fit fit{.lambda = problem.deblurs() ? 1.0 : 0.0, .quantities = {{"noise", noise.strength}}};
  if (noise.is_smoothed) fit.quantities["noise_is_smoothed"] = 1;
  if (noise.strength == 0 || problem.spread() == 0) return fit;
  noise.strength = std::max(noise.strength, 1e-9 * problem.spread());
  const InterruptScope scope(monitor.should_stop());
  try {
    if (spec.imaging.noise) {
      MatchResidual(problem, noise.strength, fit.lambda);
    } else if (problem.deblurs() || noise.is_smoothed) {
      // A deblurred residual hardly moves with lambda, so matching a low estimate ruins the image.
      fit.lambda = UsualLambda(problem, noise);
    } else {
      MinimizeRisk(problem, noise.strength, spec.solver.seed.value_or(0), fit.lambda);
    }
  } catch (const Interrupted&) {
    // The driver meets the same request to stop, and returns the image as it is.
  }
  return fit;
}

// An earlier model's image and field, made safe to go on from.
Estimate Adopted(const ImageShape& shape, const Fit& fit) {
  const Estimate earlier = EstimateIn(fit.annex);
  const auto field = Planes<double>::CopyOf(earlier.field.values);
  for (int64_t channel = 0; channel < shape.channels; ++channel) {
    for (int64_t y = 0; y < shape.height; ++y) field.data()[shape.Row(channel, y + 1) - 1] = 0;
    std::fill_n(field.data() + shape.Row(shape.channels + channel, shape.height - 1), shape.width,
                0);
  }
  Project(shape, field.data());
  return {Planes<double>::CopyOf(earlier.image.values).AsImage(shape), field.AsField(shape)};
}

int64_t SavedAge(const Model& model) {
  const auto found = model.state.find("updates");
  const double age = found == model.state.end() || found->second.empty() ? 0 : found->second[0];
  return age > 0 && age < 1e9 ? static_cast<int64_t>(age) : 0;
}

class AlgorithmChoice {
 public:
  AlgorithmChoice(const Restoration& problem, double lambda, Model& model)
      : problem_(problem), lambda_(lambda), model_(model) {}

  // `earlier` may be null.
  std::unique_ptr<Algorithm> Make(const Model* earlier, Start start) {
    if (lambda_ == 0) return Settle(Completed(problem_, 0, problem_.Untouched(), 0), true);
    // Iterations would take ever longer to flatten the image, and never make it exactly flat.
    if (lambda_ >= std::abs(problem_.gain()) * problem_.spread() * 2 || IsNoiseOnly()) {
      const Point flat{.parts = AsAnnex(problem_.Flat(lambda_))};
      if (auto settled = Settle(flat, problem_.spread() == 0)) {
        if (problem_.spread() > 0) {
          model_.summary.notes.emplace_back(
              "The result is flat, as lambda outweighs everything in the image. Lower --lambda or "
              "--noise.");
        }
        return settled;
      }
    }
    EngineStart from{problem_.Untouched()};
    if (earlier != nullptr) {
      const Fit& fit = earlier->MainFit();
      const Estimate adopted = Adopted(problem_.shape(), fit);
      const double objective = problem_.Objective(adopted.image.values, lambda_);
      // Its short steps suit only the very problem that it was solving.
      const bool goes_on =
          fit.lambda == lambda_ && std::abs(objective - fit.objective) <= 1e-6 * objective;
      if (objective <= 10 * problem_.Objective(from.estimate.image.values, lambda_))
        from = {adopted, goes_on ? SavedAge(*earlier) : 0};
    }
    const std::string& name = model_.summary.algorithm;
    if (IsSpecialized(name)) return MakeSpecialized(problem_, lambda_, from);
    start.point.parts = AsAnnex(from.estimate);
    return MakeGeneral(name, problem_, lambda_, std::move(start));
  }

 private:
  bool IsNoiseOnly() const { return model_.spec.imaging.noise >= problem_.spread(); }

  // Null unless the point meets the tolerance, or nothing could improve on it.
  std::unique_ptr<Algorithm> Settle(const Point& point, bool is_final) const {
    const Certificate certificate = CertificateOf(problem_, point, lambda_);
    const bool is_enough = certificate.Meets(std::max(Tolerance(model_.spec), 1e-12));
    return is_final || is_enough ? MakeSettled(point, certificate) : nullptr;
  }

  const Restoration& problem_;
  double lambda_;
  Model& model_;
};

void AddNotes(const Restoration& problem, const Fit& fit, Model& model) {
  std::vector<std::string>& notes = model.summary.notes;
  if (std::abs(problem.gain() - 1) > 1e-3) {
    notes.push_back(
        fmt::format("The kernel's weights add up to {:.4g}, so the result is the image over that. "
                    "Scale them to add up to 1 to keep its brightness.",
                    problem.gain()));
  }
  const auto noise = fit.quantities.find("noise");
  if (noise == fit.quantities.end()) return;
  if (fit.lambda == 0) {
    notes.emplace_back(
        "No noise was found, so the image is unchanged. Give --noise or --lambda to smooth it.");
    return;
  }
  const double residual = fit.quantities.at("residual");
  if (model.spec.imaging.noise && model.summary.status == SolveStatus::kOptimal &&
      std::abs(residual - noise->second) > 0.02 * noise->second) {
    notes.push_back(fmt::format(
        "No lambda was found that leaves a residual of {:.4g}; the nearest is {:.4g}. "
        "{}",
        noise->second, residual,
        residual > noise->second
            ? "The image seems noisier than that; leave out --noise to have it estimated."
            : "--noise is on the scale from 0 to 1, or for an array in its own units."));
  }
}

}  // namespace

void Restore(const Restoration& problem, const Monitor& monitor, Model& model) {
  const Spec& spec = model.spec;
  model.summary.algorithm = AlgorithmOr(spec, problem.deblurs() ? kCosineAdmm : kFusedSweep);
  model.summary.rows = problem.shape().height;
  model.chosen = 0;
  PathRecorder recorder(monitor, model);

  const Fit* unfinished = recorder.unfinished();
  if (unfinished == nullptr && spec.linear.lambda.empty())
    recorder.journal().SetStage("choosing lambda", 0);
  const Fit chosen = unfinished != nullptr
                         ? Fit{.lambda = unfinished->lambda, .quantities = unfinished->quantities}
                         : ChooseLambda(problem, spec, monitor);
  recorder.journal().SetStage("solving", 0);

  const auto algorithm =
      AlgorithmChoice(problem, chosen.lambda, model).Make(monitor.earlier(), recorder.StartAt({}));
  const Goal goal{chosen.lambda, Tolerance(spec)};
  algorithm->Begin({&goal, 1});
  const auto certify = [&](const Point& point) {
    return CertificateOf(problem, point, chosen.lambda);
  };
  const auto to_fit = [&](const Point& point) {
    Fit fit = chosen;
    fit.annex = point.parts;
    const double misfit = problem.Misfit(EstimateIn(point.parts).image.values);
    fit.quantities["residual"] = std::sqrt(misfit / static_cast<double>(problem.shape().samples()));
    return fit;
  };
  recorder.Reach(*algorithm, certify, to_fit);
  model.state = algorithm->state();
  AddNotes(problem, model.path.back(), model);
}

}  // namespace nadir::imaging
