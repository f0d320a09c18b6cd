// The commands that queue, follow and manage a server's jobs.
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/image_output.h"
#include "client/cli/interrupt.h"
#include "client/cli/json.h"
#include "client/cli/layout.h"
#include "client/cli/outputs.h"
#include "client/cli/request.h"
#include "client/cli/service.h"
#include "core/types/status.h"

namespace nadir::cli {
namespace {

constexpr int kJobsPerPage = 1000;

ExitCode ExitCodeOf(const Job& job) {
  return job.summary ? cli::ExitCodeOf(job.summary->status) : cli::ExitCodeOf(WhyNoModel(job));
}

std::string JobLine(const Job& job) {
  return Printable(fmt::format("{}: {}", job.id, Standing(job))) + '\n';
}

// Watches JOB to its end, or gives nothing after Ctrl-C. `print_events` prints them as JSON.
absl::StatusOr<std::optional<Job>> Attach(const Arguments& arguments, const Client& client,
                                          bool print_events) {
  const Interrupt interrupt;
  std::stop_source stop;
  const std::stop_callback detach(interrupt.token(), [&] { stop.request_stop(); });
  int64_t sequence = arguments.from.value_or(0);
  absl::Status printed;
  absl::StatusOr<Job> job;
  {
    ProgressLine line(arguments.quiet || print_events);
    const Client::EventCallback show = ShowEvents(line);
    const auto on_event = [&](const JobEvent& event) {
      sequence = event.sequence;
      show(event);
      if (print_events) printed.Update(Print(EventJson(event)));
      if (!printed.ok()) stop.request_stop();
    };
    job = client.Watch(*arguments.job, on_event, sequence, {.stop = stop.get_token()});
  }
  NADIR_RETURN_IF_ERROR(printed);
  if (job.ok()) return *std::move(job);
  if (!interrupt.requested()) return job.status();
  Tell(fmt::format("Detached; the job goes on. `nadir watch {} --from {}` resumes", *arguments.job,
                   sequence));
  return std::nullopt;
}

Outcome WaitAndReport(const Arguments& arguments, std::string& problem) {
  NADIR_RETURN_IF_ERROR(CheckOutputs(arguments, arguments.output, {}));
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(const std::optional<Job> job, Attach(arguments, client, false));
  if (!job) return ExitCode::kInterrupted;
  problem = job->spec.problem;
  NADIR_ASSIGN_OR_RETURN(const Model model, Download(client, *job));
  ReportOptions report{.model_path = arguments.output};
  if (job->finished) report.total_seconds = absl::ToDoubleSeconds(*job->finished - job->created);
  NADIR_RETURN_IF_ERROR(Deliver(arguments, model, report));
  return ExitCodeOf(*job);
}

}  // namespace

Outcome RunSubmit(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(Spec spec, CheckedSpec(arguments));
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(Request request, ReadRequest(arguments, std::move(spec)));
  NADIR_RETURN_IF_ERROR(PrepareUpload(arguments, request));
  NADIR_ASSIGN_OR_RETURN(const Job job, Submit(arguments, client, request));
  return Succeed(arguments.json ? JobJson(job) : Printable(job.id) + '\n');
}

Outcome RunWatch(const Arguments& arguments) {
  if (arguments.from.value_or(0) < 0) return Invalid("--from: must be 0 or more");
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(const std::optional<Job> job, Attach(arguments, client, arguments.json));
  if (!job) return ExitCode::kInterrupted;
  if (!arguments.json) NADIR_RETURN_IF_ERROR(Print(JobLine(*job)));
  if (job->state == JobState::kFailed) return WhyNoModel(*job);
  return ExitCodeOf(*job);
}

Outcome RunWait(const Arguments& arguments) {
  std::string problem;
  Outcome outcome = WaitAndReport(arguments, problem);
  return ReportFailure(arguments, *arguments.job, problem, std::move(outcome));
}

Outcome RunCancel(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_RETURN_IF_ERROR(client.Cancel(*arguments.job).status());
  // Waiting takes under a second, and lets `result` or `delete` follow at once.
  NADIR_ASSIGN_OR_RETURN(const Job job, client.Wait(*arguments.job));
  if (job.state != JobState::kCancelled) Tell("The job had already ended, and is unchanged");
  return Succeed(arguments.json ? JobJson(job) : JobLine(job));
}

Outcome RunDelete(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_RETURN_IF_ERROR(client.Delete(*arguments.job));
  return ExitCode::kSuccess;
}

Outcome RunResult(const Arguments& arguments) {
  NADIR_RETURN_IF_ERROR(CheckOutputs(arguments, arguments.output, {}));
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  NADIR_ASSIGN_OR_RETURN(const Job job, client.GetJob(*arguments.job));
  NADIR_ASSIGN_OR_RETURN(Model model, Download(client, job));
  NADIR_RETURN_IF_ERROR(CheckImageSuits(arguments, model));
  const std::string path =
      arguments.output ? *arguments.output : FreshModelName(model.spec.problem);
  NADIR_RETURN_IF_ERROR(SaveModel(model, path));
  NADIR_RETURN_IF_ERROR(SaveImage(arguments, model));
  return Succeed(fmt::format("{}Saved the model as {}\n{}", JobLine(job), Printable(path),
                             arguments.image ? Printable(model.summary.notes.back()) + '\n' : ""));
}

Outcome RunJobs(const Arguments& arguments) {
  NADIR_ASSIGN_OR_RETURN(const Client client, Connect(arguments));
  std::vector<Job> jobs;
  JobPage page;
  do {
    NADIR_ASSIGN_OR_RETURN(page, client.ListJobs(page.next_page, kJobsPerPage));
    jobs.insert(jobs.end(), page.jobs.begin(), page.jobs.end());
  } while (!page.next_page.empty());
  if (arguments.json) return Succeed(JobsJson(jobs));
  TextTable table("<<<><<");
  table.AddRow({"job", "state", "problem", "priority", "submitted", "result"});
  for (const Job& job : jobs) {
    table.AddRow({job.id, std::string(Name(job.state)), job.spec.problem,
                  std::to_string(job.priority), LocalTime(job.created),
                  IsFinal(job.state) ? Standing(job) : ""});
  }
  return Succeed(table.Render());
}

}  // namespace nadir::cli
