#include "core/network/training.h"

#include <absl/strings/match.h>

#include "core/api/claims.h"
#include "core/driver/path_recorder.h"
#include "core/network/arrays.h"
#include "core/network/epochs.h"
#include "core/network/settings.h"
#include "core/prediction/check_coefficients.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::network {
namespace {

// Some weights, measured in scaled units.
struct Reading {
  Tensor weights;
  std::vector<int32_t> rows;
  double value = 0;
  double gap = 0;
};

Reading Measure(const Objective& objective, const Tensor& weights, Index rows,
                const OutputSink& sink) {
  const Examples& examples = objective.examples();
  Reading reading{weights, SampleOf(examples.rows.training, rows)};
  Vector gradient;
  reading.value = objective.Value(weights.As<float>().data(), reading.rows, LambdaOf(examples.spec),
                                  gradient, sink);
  // Constant targets are met exactly, whatever the weights.
  reading.gap = objective.unit() > 0 ? gradient.norm() : 0;
  return reading;
}

bool IsWhole(const Objective& objective, const Reading& reading) {
  return reading.rows.size() == objective.examples().rows.training.size();
}

// A sample proves nothing.
Certificate CertificateOf(const Objective& objective, const Reading& reading) {
  return {.objective = objective.unit() * reading.value,
          .gap = reading.gap,
          .optimum = IsWhole(objective, reading) ? Optimum::kAttained : Optimum::kInDoubt};
}

class Trainer {
 public:
  Trainer(const Examples& examples, const Perceptron& start, const Monitor& monitor,
          const OutputSink& sink)
      : spec_(examples.spec),
        architecture_(start.architecture),
        monitor_(monitor),
        sink_(sink),
        objective_(examples, start),
        epochs_(objective_, spec_, start.weights, monitor.resume()),
        journal_(monitor, spec_.solver.full_trace),
        model_{.spec = spec_, .encoding = examples.encoding, .chosen = 0} {
    model_.summary = {.algorithm = AlgorithmOf(spec_),
                      .certificate = CertificateKind::kStationarity,
                      .rows = std::ssize(examples.rows.training),
                      .notes = examples.notes};
    if (const Model* checkpoint = monitor.resume()) {
      model_.summary.notes = checkpoint->summary.notes;
      std::erase_if(model_.summary.notes,
                    [](const std::string& note) { return note.starts_with(kSampleNote); });
    }
    StoreShape(start, model_.annex);
  }

  absl::StatusOr<Trained> Run() && {
    Outcome outcome = DriveEpochs();
    if (outcome.ending == Ending::kStopped) epochs_.KeepUnfinished();
    while (!std::isfinite(Read().gap) || (HasLearned() && epochs_.IsLost(Read().value))) {
      if (epochs_.FallBack()) continue;
      return Invalid("the numbers are too large for single precision; check the columns' units");
    }
    Trained trained = Result();
    Close(outcome, trained.model);
    monitor_.Report({.stage = fmt::format("keeping epoch {}", epochs_.kept().epoch),
                     .fraction = 1,
                     .iteration = epochs_.count(),
                     .objective = trained.model.path[0].objective,
                     .score = epochs_.ScoreAt(epochs_.kept().epoch)});
    return trained;
  }

  void Checkpoint(SolverState state) const {
    const InterruptScope scope(nullptr);
    const Reading reading = Measure(objective_, epochs_.kept().weights, QuickRows(), nullptr);
    if (!std::isfinite(reading.value + reading.gap)) return;
    Model checkpoint = ModelAt(reading);
    checkpoint.state = std::move(state);
    SaveCheckpoint(std::move(checkpoint), monitor_);
  }

 private:
  static constexpr const char* kSampleNote = "To save time, the objective, gap and scores are from";

  bool HasLearned() const { return epochs_.kept().data() != first_weights_; }

  // As many as take a fraction of a second.
  Index QuickRows() const {
    constexpr double kQuickWork = 1e10;
    constexpr double kRowWork = 5e3;
    return std::max<Index>(1, static_cast<Index>(kQuickWork / (objective_.Work() + kRowWork)));
  }

  // Of the weights that are kept: on all training rows, unless the solve has to stop.
  const Reading& Read() {
    const Tensor& weights = epochs_.kept().weights;
    if (reading_.weights.owner == weights.owner) return reading_;
    try {
      const InterruptScope scope(monitor_.should_stop());
      reading_ = Measure(objective_, weights, kMaxDimension, sink_);
    } catch (const Interrupted&) {
      const InterruptScope scope(nullptr);
      reading_ = Measure(objective_, weights, QuickRows(), sink_);
    }
    return reading_;
  }

  Outcome DriveEpochs() {
    const Goal goal{LambdaOf(spec_), Tolerance(spec_)};
    const int64_t most = MaxIterations(spec_);
    journal_.SetStage(fmt::format("epoch {}/{}", std::min(epochs_.count() + 1, most), most),
                      static_cast<double>(epochs_.count()) / static_cast<double>(most));
    try {
      const InterruptScope scope(monitor_.should_stop());
      if (monitor_.resume() == nullptr && monitor_.earlier() != nullptr) epochs_.ScoreStart();
    } catch (const Interrupted&) {
      return {.ending = Ending::kStopped};
    }
    epochs_.Begin({&goal, 1});
    // A check costs an epoch, and stochastic steps are seldom meant to reach a tolerance.
    const bool checks = !IsStochastic(spec_) || spec_.solver.tol;
    const auto certify = [&](const Point& /*kept*/) {
      return checks ? CertificateOf(objective_, Read()) : Certificate{.objective = 0};
    };
    const auto record = [&](double /*objective*/, std::optional<double> gap) {
      Record(checks ? gap : std::nullopt, most);
    };
    return Drive(epochs_, certify, goal.tolerance, most - epochs_.count(), monitor_, record,
                 Wanted::kLast);
  }

  void Record(std::optional<double> gap, int64_t most) {
    if (epochs_.progress() == Epochs::State::kDiverged) return;
    journal_.SetStage(fmt::format("epoch {}/{}", epochs_.count(), most),
                      static_cast<double>(epochs_.count()) / static_cast<double>(most));
    journal_.SetScore(epochs_.ScoreAt(epochs_.count()));
    journal_.Record(epochs_.objective(), gap, [&] { return Read().gap; });
    if (epochs_.progress() == Epochs::State::kGoing && monitor_.WantsCheckpoint())
      Checkpoint(epochs_.state());
  }

  Model ModelAt(const Reading& reading) const {
    Model model = model_;
    const Holdout& rows = objective_.examples().rows;
    Fit& fit = model.path.emplace_back(
        Fit{.lambda = LambdaOf(spec_),
            .objective = objective_.unit() * reading.value,
            .gap = reading.gap,
            .iterations = epochs_.count(),
            .quantities = {{kKeptEpoch, epochs_.kept().epoch},
                           {kValidationRows, rows.validation.size()}},
            .annex = LayerArrays(architecture_, reading.weights.As<float>())});
    if (!IsWhole(objective_, reading)) {
      fit.quantities[kMeasuredRows] = static_cast<double>(reading.rows.size());
      model.summary.notes.push_back(fmt::format("{} {} of the {} training rows.", kSampleNote,
                                                reading.rows.size(), rows.training.size()));
    }
    model.trace = journal_.trace();
    epochs_.StoreCurves(model.annex);
    return model;
  }

  Trained Result() {
    const Reading& reading = Read();
    const float* weights = epochs_.kept().data();
    Trained trained{.model = ModelAt(reading), .rows = {reading.rows}};
    trained.training_loss =
        objective_.unit() * (reading.value - objective_.PenaltyValue(weights, LambdaOf(spec_)));
    trained.rows.validation = SampleOf(objective_.examples().rows.validation,
                                       IsWhole(objective_, reading) ? kMaxDimension : QuickRows());
    if (!trained.rows.validation.empty()) {
      trained.validation_loss =
          objective_.unit() * objective_.Evaluate(weights, trained.rows.validation, sink_).loss;
    }
    return trained;
  }

  void Close(Outcome& outcome, Model& model) {
    using enum Epochs::State;
    Summary& summary = model.summary;
    const Epochs::State state = epochs_.progress();
    const int64_t kept = epochs_.kept().epoch;
    if (state == kDiverged && outcome.ending != Ending::kStopped) {
      summary.status = SolveStatus::kLimit;
      summary.notes.push_back(fmt::format(
          "Training diverged, and these are the weights {}.{}",
          kept == 0 ? "that it started from" : fmt::format("of epoch {}", kept),
          IsStochastic(spec_)
              ? fmt::format(" Give a --learning-rate below {:.2g}.", *spec_.learning.learning_rate)
              : ""));
      return;
    }
    if (outcome.ending != Ending::kStopped &&
        CertificateOf(objective_, Read()).Meets(Tolerance(spec_))) {
      outcome.ending = Ending::kConverged;
    } else if (state == kOutOfPatience || (state == kStalled && *spec_.learning.validation > 0)) {
      summary.status = SolveStatus::kFinished;
      summary.notes.push_back(
          state == kStalled
              ? "Training stopped early: no step lowered the objective any further."
              : fmt::format("Training stopped early: the validation score had not improved for {}.",
                            Counted(epochs_.count() - kept, "epoch")));
      return;
    }
    Conclude(outcome, monitor_, model);
  }

  const Spec& spec_;
  const Architecture& architecture_;
  const Monitor& monitor_;
  const OutputSink& sink_;
  Objective objective_;
  Epochs epochs_;
  const float* first_weights_ = epochs_.start().data();
  Journal journal_;
  Model model_;  // Without its fit.
  Reading reading_;
};

}  // namespace

absl::StatusOr<Trained> Train(const Examples& examples, const Perceptron& start,
                              const Monitor& monitor, const OutputSink& sink) {
  const InterruptScope scope(nullptr);
  return Trainer(examples, start, monitor, sink).Run();
}

void CheckpointStart(const Examples& examples, const Perceptron& start, SolverState state,
                     const Monitor& monitor) {
  const InterruptScope scope(nullptr);
  const OutputSink no_sink;
  Trainer(examples, start, monitor, no_sink).Checkpoint(std::move(state));
}

absl::StatusOr<Verification> VerifyTraining(const Model& model, const Dataset& dataset) {
  const absl::StatusOr<Examples> examples = ReadExamples(model.spec, dataset, &model);
  if (absl::StartsWith(examples.status().message(), "warm_start"))
    return CheckSameColumns({}, model);
  NADIR_RETURN_IF_ERROR(examples.status());
  NADIR_RETURN_IF_ERROR(CheckSameColumns(examples->encoding, model));
  Perceptron perceptron = PerceptronOf(model);
  const Objective objective(*examples, perceptron);
  const auto& quantities = model.path[0].quantities;
  const auto sampled = quantities.find(kMeasuredRows);
  const bool is_sample =
      sampled != quantities.end() && sampled->second >= 1 && sampled->second < kMaxDimension;
  const Reading reading =
      Measure(objective, Tensor::Of(std::move(perceptron.weights)),
              is_sample ? static_cast<Index>(sampled->second) : kMaxDimension, nullptr);
  // Another processor rounds differently, in single precision.
  const Recheck recheck{
      .found = CertificateOf(objective, reading),
      .objective_allowance = 1e-6 * (objective.unit() + std::abs(model.path[0].objective)),
      .gap_allowance = 1e-6};
  return JudgeClaims(model, {&recheck, 1});
}

}  // namespace nadir::network
