#include "server/http/job_view.h"

#include <absl/time/clock.h>
#include <google/protobuf/text_format.h>

#include "core/types/status.h"
#include "plot/convergence.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

// A model's trace is finer than the job's events, but reading it means reading the model.
constexpr int64_t kLargestModelRead = 16 << 20;

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%F %T", time, absl::UTCTimeZone());
}

std::string RunTime(const Job& job) {
  if (!job.started || job.state == JobState::kQueued) return "";
  return DurationText(job.finished.value_or(absl::Now()) - *job.started);
}

Html StateOf(const Job& job) {
  const bool stopping = job.cancel_requested && !IsFinal(job.state);
  return Markup(R"(<span class="{}">{}</span>)", Name(job.state),
                stopping ? "stopping" : Name(job.state));
}

std::string RequestText(const v1::Spec& spec) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  printer.PrintToString(spec, &text);
  return FitMessage(text);
}

// Of the latest attempt alone: each one's clock starts at 0.
std::vector<TracePoint> TraceOf(const Events& events) {
  std::vector<TracePoint> trace;
  for (const v1::JobEvent& event : events) {
    const Progress progress = FromProto(event.progress());
    if (event.state() == v1::JOB_STATE_QUEUED) trace.clear();
    if (event.state() != v1::JOB_STATE_RUNNING || !progress.objective) continue;
    if (!trace.empty() && progress.seconds < trace.back().seconds) trace.clear();
    trace.push_back({progress.iteration, progress.seconds, *progress.objective, progress.gap});
  }
  return trace;
}

// Empty unless the job scores rows that it holds out. An attempt that resumes repeats some epochs.
plot::LearningCurves CurvesOf(const Events& events) {
  plot::LearningCurves curves;
  for (const v1::JobEvent& event : events) {
    const Progress progress = FromProto(event.progress());
    if (event.state() != v1::JOB_STATE_RUNNING || !progress.objective || !progress.score) continue;
    if (progress.stage.starts_with("keeping")) continue;  // Its figures are of an earlier epoch.
    const auto epoch = static_cast<double>(progress.iteration);
    while (!curves.loss.empty() && curves.loss.back().x >= epoch) {
      curves.loss.pop_back();
      curves.scores.pop_back();
    }
    curves.loss.push_back({epoch, *progress.objective});
    curves.scores.push_back({epoch, progress.score->value});
    curves.measure = progress.score->measure;
  }
  return curves;
}

std::vector<TracePoint> TraceOfModel(const Observed& server, const JobRecord& record) {
  if (record.model().empty()) return {};
  const absl::StatusOr<Item> item = server.store.GetItem(record.model());
  if (!item.ok() || item->bytes() > kLargestModelRead) return {};
  const absl::StatusOr<std::shared_ptr<Model>> model = server.shelf.LoadModel(*item);
  return model.ok() ? (*model)->trace : std::vector<TracePoint>();
}

}  // namespace

std::string DurationText(absl::Duration duration) {
  const double seconds = std::max(0.0, absl::ToDoubleSeconds(duration));
  if (seconds < 1) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 100) return fmt::format("{:.1f} s", seconds);
  return absl::FormatDuration(absl::Trunc(duration, absl::Seconds(1)));
}

Html JobLink(const std::string& id) {
  return Markup(R"(<a href="?job={0}"><code>{0}</code></a>)", id);
}

Html JobRow(const Job& job) {
  const std::optional<Summary>& summary = job.summary;
  return TableRow({JobLink(job.id), Markup("<bdi>{}</bdi>", job.key), job.spec.problem,
                   StateOf(job), summary ? Name(summary->status) : "",
                   summary ? fmt::format("{:.2g}", summary->gap) : "", job.priority,
                   TimeText(job.created), RunTime(job)});
}

Html JobTable(const Html& rows) {
  return Table(
      "jobs",
      {"Job", "Key", "Problem", "State", "Result", "Gap", "Priority", "Submitted (UTC)", "Ran for"},
      rows);
}

absl::StatusOr<JobView> JobView::Load(const Observed& server, const std::string& owner,
                                      const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(const JobRecord record, server.store.GetJob(owner, id));
  NADIR_ASSIGN_OR_RETURN(const auto feed, server.queue.Watch(owner, id));
  JobView view;
  view.job_ = FromProto(record.job());
  view.request_ = RequestText(record.job().spec());
  if (const auto data = server.store.GetDataset(owner, view.job_.dataset); data.ok()) {
    view.dataset_ = fmt::format("{} ({} x {})", data->name().empty() ? data->id() : data->name(),
                                data->rows(), data->columns());
  }
  const Events events = feed->events();
  if (!events.empty()) view.latest_ = FromProto(events.rbegin()->progress());
  view.curves_ = CurvesOf(events);
  view.trace_ = TraceOfModel(server, record);
  if (view.trace_.empty()) view.trace_ = TraceOf(events);
  return view;
}

Html JobView::Stage() const {
  return Markup(R"(<progress value="{}"></progress> {})", fmt::format("{:.3f}", latest_.fraction),
                latest_.stage);
}

Html JobView::Plot(const std::string& title) const {
  if (!curves_.loss.empty()) {
    plot::Figure figure = plot::LearningFigure(curves_);
    figure.title = title;
    return Html::Trusted(plot::RenderSvg(figure));
  }
  if (trace_.empty()) return {};
  plot::ConvergenceOptions options{.against = plot::Against::kSeconds,
                                   .tolerance = job_.spec.solver.tol};
  if (job_.summary) options.certificate = job_.summary->certificate;
  plot::Chart chart = plot::ConvergenceChart(trace_, options);
  // Only a summary says which kind of certificate the gap is.
  if (!job_.summary && chart.y.log) chart.y.label = "Gap";
  chart.title = title;
  chart.height = 260;
  return Html::Trusted(plot::RenderSvg(chart));
}

Html JobView::Facts() const {
  Html facts;
  const auto add = [&](const char* name, const Html& value) {
    if (!value.markup().empty()) facts += Markup("<dt>{}</dt><dd>{}</dd>\n", name, value);
  };
  add("State", StateOf(job_));
  add("Error", std::string(job_.error.message()));
  if (const std::optional<Summary>& summary = job_.summary) {
    add("Result", Name(summary->status));
    add("Objective", fmt::format("{:.10g}", summary->objective));
    add("Gap", fmt::format("{:.2g} ({})", summary->gap, Name(summary->certificate)));
    add("Algorithm", summary->algorithm);
    add("Iterations", summary->iterations);
    for (const std::string& note : summary->notes) add("Note", note);
  } else if (job_.state == JobState::kRunning) {
    add("Stage", Stage());
    if (latest_.objective) add("Objective", fmt::format("{:.10g}", *latest_.objective));
    if (latest_.gap) add("Gap", fmt::format("{:.2g}", *latest_.gap));
    if (const std::optional<Score>& score = latest_.score)
      add("Score", fmt::format("{} {} {:.4g}", score->source, score->measure, score->value));
    add("Iterations", latest_.iteration);
  }
  add("Key", job_.key);
  add("Data", dataset_);
  add("Priority", job_.priority);
  add("Attempts", job_.attempts);
  add("Submitted", TimeText(job_.created) + " UTC");
  add("Ran for", RunTime(job_));
  add("Request", Markup("<code>{}</code>", request_));
  return Markup("<dl>{}</dl>", facts);
}

}  // namespace nadir
