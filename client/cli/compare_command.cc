// `nadir compare`: a job for each algorithm, one at a time, on data that is uploaded once.
#include <algorithm>
#include <csignal>
#include <memory>
#include <utility>

#include "client/cli/commands.h"
#include "client/cli/comparison.h"
#include "client/cli/console.h"
#include "client/cli/inputs.h"
#include "client/cli/interrupt.h"
#include "client/cli/json.h"
#include "client/cli/model_charts.h"
#include "client/cli/outputs.h"
#include "client/cli/picture_file.h"
#include "client/cli/presentation.h"
#include "client/cli/request.h"
#include "client/cli/service.h"
#include "core/types/status.h"
#include "core/types/wording.h"
#include "server/embedded.h"

namespace nadir::cli {
namespace {

constexpr double kWarmUpSeconds = 1;

// A short solve checks its gap too seldom to draw a curve. A full trace measures more gaps, with
// its own clock stopped but not the solve's, so it takes a second job.
bool IsWorthTracing(const Trial& trial) {
  constexpr int64_t kEnoughGaps = 15;
  constexpr double kMostSeconds = 3;
  const int64_t gaps = std::count_if(trial.trace.begin(), trial.trace.end(),
                                     [](const TracePoint& point) { return point.gap; });
  return trial.Code() == ExitCode::kSuccess && trial.path.size() == 1 &&
         gaps < std::min(trial.summary->iterations, kEnoughGaps) &&
         trial.summary->solve_seconds < kMostSeconds;
}

// Runs the trials on a service, and deletes every job that it makes there.
class Contest {
 public:
  Contest(const Arguments& arguments, const Client& client, Comparison& comparison)
      : arguments_(arguments), client_(client), comparison_(comparison) {}

  // An error means that the trials from then on were skipped.
  absl::Status Run(Request request) {
    absl::Status status = WarmUp(request);
    request.input.reset();  // The service holds it.
    for (Trial& trial : comparison_.trials) {
      if (!status.ok() || interrupt_.requested()) break;
      trial.error = Try(request, trial);
      if (absl::IsUnavailable(trial.error)) status = trial.error;
      ++trials_done_;
    }
    CleanUp(/*reachable=*/!absl::IsUnavailable(status));
    if (!interrupt_.requested()) return status;
    return absl::CancelledError("interrupted, so the comparison is not complete");
  }

 private:
  // A short job that is not timed. It carries the data, which lasts while a job refers to it, and
  // shows a fault in the data once. It pays for starting threads and reading the data from the
  // disk, which the first algorithm otherwise would.
  absl::Status WarmUp(Request& request) {
    request.spec.solver.max_iterations = 1;
    request.spec.solver.time_limit = std::min(*request.spec.solver.time_limit, kWarmUpSeconds);
    NADIR_ASSIGN_OR_RETURN(const Job submitted,
                           Submit(arguments_, client_, request, {.stop = interrupt_.token()}));
    dataset_ = submitted.dataset;
    NADIR_ASSIGN_OR_RETURN(const Job job, Follow(submitted, "warming up", 0));
    if (job.summary) comparison_.automatic = job.summary->algorithm;
    if (!absl::IsInvalidArgument(job.error)) return absl::OkStatus();
    return Blame(InputSource(arguments_).Name(), job.error);
  }

  absl::Status Try(Request& request, Trial& trial) {
    request.spec = trial.spec;
    NADIR_ASSIGN_OR_RETURN(const Model model, Solve(request));
    comparison_.problem_in_words = PresentationOf(model).InWords(model);
    trial.summary = model.summary;
    trial.trace = CertifiedTrace(model);
    int64_t iterations = 0;
    for (const Fit& fit : model.path) {
      trial.path.push_back({fit.lambda, iterations += fit.iterations});
    }
    if (!arguments_.plot || !IsWorthTracing(trial) || interrupt_.requested())
      return absl::OkStatus();
    request.spec.solver.full_trace = true;
    NADIR_ASSIGN_OR_RETURN(const Model traced, Solve(request));
    if (traced.summary.status != model.summary.status) return absl::OkStatus();
    // The curve ends when the first run did, so that the picture agrees with the table.
    const double end = std::exchange(trial.trace, CertifiedTrace(traced)).back().seconds;
    const double stretch = end / trial.trace.back().seconds;
    for (TracePoint& point : trial.trace) point.seconds *= stretch;
    return absl::OkStatus();
  }

  absl::StatusOr<Model> Solve(const Request& request) {
    // Ctrl-C does not cut this call short, which could leave a job whose id is not known.
    NADIR_ASSIGN_OR_RETURN(
        const Job submitted,
        client_.Submit(request.spec, dataset_,
                       {.warm_start = request.warm_start ? &*request.warm_start : nullptr}));
    const std::string stage = fmt::format("{} ({}/{})", *request.spec.solver.algorithm,
                                          trials_done_ + 1, comparison_.trials.size());
    NADIR_ASSIGN_OR_RETURN(const Job job, Follow(submitted, stage, 1));
    absl::StatusOr<Model> model = Download(client_, job);
    if (model.ok() && client_.Delete(job.id).ok()) jobs_.pop_back();  // Models can be large.
    return model;
  }

  // Returns the job once it has ended. `weight` is the trials that it counts for in the progress.
  absl::StatusOr<Job> Follow(const Job& job, const std::string& stage, double weight) {
    jobs_.push_back(job.id);
    const auto show = [&](const JobEvent& event) {
      Progress progress = event.progress;
      const bool waits = arguments_.server && event.state == JobState::kQueued;
      progress.stage = waits ? stage + ", queued" : stage;
      progress.fraction = (trials_done_ + weight * progress.fraction) / comparison_.trials.size();
      line_.Show(progress);
    };
    absl::StatusOr<Job> ended = client_.Watch(job.id, show, 0, {.stop = interrupt_.token()});
    if (ended.ok() || absl::IsUnavailable(ended.status())) return ended;
    NADIR_RETURN_IF_ERROR(client_.Cancel(job.id).status());
    return client_.Wait(job.id);
  }

  void CleanUp(bool reachable) {
    for (const std::string& id : jobs_) {
      const absl::Status deleted = reachable ? client_.Delete(id) : absl::UnavailableError("");
      reachable = !absl::IsUnavailable(deleted);
      if (deleted.ok() || absl::IsNotFound(deleted)) continue;
      comparison_.notes.push_back(
          fmt::format("Job {0} is still on the server; `nadir delete {0}` removes it.", id));
    }
  }

  const Arguments& arguments_;
  const Client& client_;
  Comparison& comparison_;
  const Interrupt interrupt_{{SIGINT, SIGTERM}};
  ProgressLine line_{arguments_.quiet};
  std::string dataset_;
  std::vector<std::string> jobs_;  // Those not yet deleted.
  size_t trials_done_ = 0;
};

absl::Status CheckPlotPath(const Arguments& arguments, std::span<const std::string> inputs) {
  if (!arguments.plot) return absl::OkStatus();
  if (IsStandardOutput(*arguments.plot)) {
    return Invalid("--plot: standard output carries the table; name a file for the picture");
  }
  return CheckPicturePath("--plot", *arguments.plot, inputs);
}

absl::StatusOr<Request> ReadAndCheck(const Arguments& arguments, const Spec& spec) {
  NADIR_ASSIGN_OR_RETURN(Request request, ReadRequest(arguments, spec));
  // Only now are the companions of a file known, such as a .bed's .bim and .fam.
  if (request.input) NADIR_RETURN_IF_ERROR(CheckPlotPath(arguments, request.input->files));
  NADIR_RETURN_IF_ERROR(PrepareUpload(arguments, request));
  return request;
}

// People get their table even when the picture cannot be written.
absl::Status Show(const Arguments& arguments, const Comparison& comparison) {
  absl::Status shown;
  std::optional<std::string> picture;
  if (arguments.plot && comparison.trials.front().summary) {
    plot::Figure figure = ComparisonFigure(comparison);
    figure.title = arguments.title.value_or("Algorithms compared");
    if (!figure.title.empty()) figure.subtitle = comparison.problem_in_words;
    shown = SavePicture(*arguments.plot, plot::RenderSvg(figure));
    if (shown.ok()) picture = arguments.plot;
  }
  std::signal(SIGPIPE, SIG_DFL);
  const std::string saved = picture ? "\nSaved the picture as " + Printable(*picture) + '\n' : "";
  shown.Update(Print(arguments.json ? ComparisonJson(comparison, picture)
                                    : ComparisonReport(comparison) + saved));
  return shown;
}

}  // namespace

Outcome RunCompare(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(Comparison comparison, PlanComparison(arguments));
  if (arguments.title && !arguments.plot) return Invalid("--title: needs --plot FILE.svg");
  NADIR_RETURN_IF_ERROR(CheckPlotPath(arguments, NamedInputs(arguments)));
  std::unique_ptr<EmbeddedServer> embedded;
  if (!arguments.server && !DatasetId(*arguments.input)) {
    NADIR_ASSIGN_OR_RETURN(embedded, EmbeddedServer::Start());
  }
  NADIR_ASSIGN_OR_RETURN(const Client client, embedded ? embedded->client() : Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(Request request, ReadAndCheck(arguments, comparison.spec));

  std::signal(SIGPIPE, SIG_IGN);  // `2>&1 | head` must not leave jobs behind.
  if (!arguments.quiet || !embedded) {
    Tell(fmt::format("Comparing {}{}, one at a time, for up to {:g} s each",
                     Counted(std::ssize(comparison.trials), "algorithm"),
                     embedded ? "" : " on " + *arguments.server,
                     *comparison.spec.solver.time_limit));
  }
  const absl::Status ran = Contest(arguments, client, comparison).Run(std::move(request));
  if (!ran.ok() && ExitCodeOf(ran) == ExitCode::kBadInput) return ran;
  SortBestFirst(comparison.trials);
  NADIR_RETURN_IF_ERROR(Show(arguments, comparison));
  NADIR_RETURN_IF_ERROR(ran);
  return comparison.trials.front().Code();
}

}  // namespace nadir::cli
