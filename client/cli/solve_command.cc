// `nadir solve`: read, submit, follow, save and report.
#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/image_output.h"
#include "client/cli/inputs.h"
#include "client/cli/interrupt.h"
#include "client/cli/outputs.h"
#include "client/cli/request.h"
#include "client/cli/service.h"
#include "client/cli/test_set.h"
#include "core/types/status.h"
#include "server/embedded.h"

namespace nadir::cli {
namespace {

absl::Status CancelledEarly() {
  return absl::CancelledError("cancelled before the solve began, so there is no model");
}

class SolveRun {
 public:
  // An embedded job dies with the process, so it treats SIGTERM as Ctrl-C. A server's job goes on.
  explicit SolveRun(const Arguments& arguments)
      : arguments_(arguments),
        interrupt_(arguments.server ? std::vector{SIGINT} : std::vector{SIGINT, SIGTERM}) {}

  Outcome Run() { return ReportFailure(arguments_, job_id_, *arguments_.problem, Steps()); }

 private:
  Outcome Steps() {
    NADIR_ASSIGN_OR_RETURN(Spec spec, CheckedSpec(arguments_));
    if (arguments_.test_y && !arguments_.test) return Invalid("--test-y: needs --test FILE");
    if (arguments_.test && !absl::c_linear_search(FindProblem(spec.problem)->uses, "score"))
      return Invalid("--test: a model of {} scores no new rows; leave it out", spec.problem);
    report_.model_path = arguments_.output ? *arguments_.output : FreshModelName(spec.problem);
    NADIR_RETURN_IF_ERROR(CheckOutputs(arguments_, report_.model_path, NamedInputs(arguments_)));
    NADIR_ASSIGN_OR_RETURN(const Client client, OpenService());
    NADIR_RETURN_IF_ERROR(ReadFiles(std::move(spec)));
    NADIR_ASSIGN_OR_RETURN(Model model, RunJob(client));

    const absl::Status scored = test_ ? AddTestScores(arguments_, *test_, model) : absl::OkStatus();
    report_.total_seconds = SecondsSince(start_);
    const absl::Status delivered = Deliver(arguments_, model, report_);
    if (!delivered.ok() && !embedded_) {
      Tell(fmt::format("The server still has the model: `nadir result {}` fetches it", job_id_));
    }
    NADIR_RETURN_IF_ERROR(delivered);
    if (!scored.ok()) return Invalid("the model is saved, but not scored: {}", Explain(scored));
    return ExitCodeOf(model.summary.status);
  }

  absl::StatusOr<Client> OpenService() {
    if (arguments_.server || DatasetId(*arguments_.input)) {
      return Connect(arguments_, {.stop = interrupt_.token()});
    }
    NADIR_ASSIGN_OR_RETURN(embedded_, EmbeddedServer::Start());
    return embedded_->client();
  }

  absl::Status ReadFiles(Spec spec) {
    // Reading and checking cannot be stopped, and may wait for standard input. Nothing is at stake
    // yet.
    const std::stop_callback give_up(interrupt_.token(), [this] {
      ReportFailure(arguments_, "", *arguments_.problem, CancelledEarly()).IgnoreError();
      Tell("nadir: " + Explain(CancelledEarly()));
      std::_Exit(static_cast<int>(ExitCode::kStoppedEarly));
    });
    const absl::Time start = absl::Now();
    NADIR_ASSIGN_OR_RETURN(request_, ReadRequest(arguments_, std::move(spec)));
    std::vector<std::string> files =
        request_.input ? request_.input->files : std::vector<std::string>();
    if (arguments_.test) {
      NADIR_ASSIGN_OR_RETURN(test_, ReadTestSet(arguments_, request_));
      files.insert(files.end(), test_->files.begin(), test_->files.end());
    }
    report_.read_seconds = SecondsSince(start);
    // Only now are the companions of a file known, such as a .bed's .bim and .fam.
    NADIR_RETURN_IF_ERROR(CheckOutputs(arguments_, report_.model_path, files));
    if (request_.input) NADIR_RETURN_IF_ERROR(CheckImageSuits(arguments_, request_.input->dataset));
    return PrepareUpload(arguments_, request_);
  }

  absl::StatusOr<Model> RunJob(const Client& client) {
    const absl::StatusOr<Job> submitted =
        Submit(arguments_, client, request_, {.stop = interrupt_.token()});
    if (absl::IsCancelled(submitted.status())) return CancelledEarly();
    NADIR_RETURN_IF_ERROR(submitted.status());
    job_id_ = submitted->id;
    request_ = {};  // The service holds what it needs.
    if (!embedded_) Tell(fmt::format("Job {} on {}", job_id_, *arguments_.server));

    NADIR_ASSIGN_OR_RETURN(const Job job, Follow(client));
    if (!job.summary) return Blame(InputSource(arguments_).Name(), WhyNoModel(job));
    return embedded_ ? client.TakeModel(job_id_) : Download(client, job);
  }

  absl::StatusOr<Job> Follow(const Client& client) {
    {
      ProgressLine line(arguments_.quiet);
      const auto show = [&, show_event = ShowEvents(line)](const JobEvent& event) {
        // An embedded job has no queue worth showing.
        if (!embedded_ || event.progress.stage != Name(event.state) || IsFinal(event.state))
          show_event(event);
      };
      absl::StatusOr<Job> job = client.Watch(job_id_, show, 0, {.stop = interrupt_.token()});
      if (job.ok() || !interrupt_.requested()) return job;
    }
    if (!arguments_.quiet) {
      Tell("Stopping, to save the best model so far; Ctrl-C again gives it up");
    }
    NADIR_RETURN_IF_ERROR(client.Cancel(job_id_).status());
    return client.Wait(job_id_);
  }

  static double SecondsSince(absl::Time start) {
    return absl::ToDoubleSeconds(absl::Now() - start);
  }

  const Arguments& arguments_;
  const absl::Time start_ = absl::Now();
  Interrupt interrupt_;
  ReportOptions report_;
  Request request_;
  std::optional<Input> test_;
  std::unique_ptr<EmbeddedServer> embedded_;
  std::string job_id_;
};

}  // namespace

Outcome RunSolve(const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // Until the model is saved: `2>&1 | head` must not lose it.
  return SolveRun(arguments).Run();
}

}  // namespace nadir::cli
