#include "server/http/pages.h"

#include <absl/time/clock.h>

#include <set>

#include "core/types/status.h"
#include "core/types/wording.h"
#include "proto/translate.h"
#include "server/access/limits.h"
#include "server/access/tokens.h"
#include "server/http/job_view.h"

namespace nadir {
namespace {

constexpr int kJobsOnAPage = 50;
constexpr size_t kMostPlots = 6;

// Its links are relative, so that a proxy may serve it under any path.
Html Document(const Html& title, const std::string& owner, bool live, const Html& content) {
  return Markup(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><link rel="stylesheet" href="page.css">
<script src="page.js" defer></script></head><body>
<header><a href=".">Nadir</a><span class="quiet">{}</span><bdi class="quiet">{}</bdi></header>
<p id="stale" role="alert" hidden></p>
<main{}>{}</main></body></html>
)",
                title, NADIR_VERSION, OwnerName(owner), live ? " data-live" : "", content);
}

absl::StatusOr<Html> QueueSection(const Observed& server, const std::string& owner) {
  NADIR_ASSIGN_OR_RETURN(const Usage own, server.store.GetUsage(owner));
  NADIR_ASSIGN_OR_RETURN(const Usage all, server.store.GetTotalUsage());
  Html counts;
  for (const auto& [state, count] : JobsByState(own)) {
    counts += Markup(R"(<div><b class="{}">{}</b>{}</div>)", count > 0 ? Name(state) : "quiet",
                     count, Name(state));
  }
  return Markup(R"(<h2>Your queue</h2><div id="counts">{}<div><b>{}</b>stored</div></div>
<p class="quiet">Of all owners, {} queued and {} running.</p>)",
                counts, SizeText(own.bytes), all.queued, all.running);
}

Html WorkersSection(const Observed& server, const std::string& owner) {
  const std::vector<WorkerStatus> workers = server.scheduler.Workers();
  Html rows;
  Html plots;
  int busy = 0;
  std::set<std::string> plotted;
  for (size_t k = 0; k < workers.size(); ++k) {
    const WorkerStatus& worker = workers[k];
    if (worker.job.empty()) continue;
    ++busy;
    if (worker.owner != owner) {
      rows += TableRow({k + 1, "another owner's", "", worker.cores, "", ""});
      continue;
    }
    const absl::StatusOr<JobView> view = JobView::Load(server, owner, worker.job);
    if (!view.ok()) continue;  // It has just ended, and been deleted.
    rows += TableRow({k + 1, JobLink(worker.job), view->Stage(), worker.cores,
                      SizeText(worker.memory), DurationText(absl::Now() - worker.since)});
    // The folds of one job may hold several workers.
    if (plotted.size() < kMostPlots && plotted.insert(worker.job).second) {
      plots += view->Plot(fmt::format("{} {}", view->job().spec.problem, worker.job));
    }
  }
  const Admission& admission = server.scheduler.admission();
  Html section = Markup(
      R"(<h2>Workers</h2><p class="quiet">{} of {} busy, on {}. {} of {} of memory is reserved.{}</p>)",
      busy, workers.size(), Counted(server.cores, "core"), SizeText(admission.used()),
      SizeText(admission.capacity()), server.stopping ? " The server is stopping." : "");
  if (busy > 0) {
    section += Table("workers", {"Worker", "Job", "Stage", "Cores", "Memory", "Running for"}, rows);
    section += Markup(R"(<p class="panels">{}</p>)", plots);
  }
  return section;
}

absl::StatusOr<Html> JobsSection(const Observed& server, const std::string& owner, int64_t before) {
  NADIR_ASSIGN_OR_RETURN(const v1::ListJobsResponse page,
                         server.store.ListJobs(owner, {before, kJobsOnAPage}));
  Html rows;
  for (const v1::Job& job : page.jobs()) rows += JobRow(FromProto(job));
  Html links;
  if (before != kUnlimited) links += Markup(R"(<a href=".">Newest</a> )");
  if (!page.next_page().empty()) {
    links += Markup(R"(<a href="?before={}">Older</a>)", page.next_page());
  }
  return Markup("<h2>Your jobs</h2>{}<p>{}</p>",
                page.jobs().empty() ? Markup(R"(<p class="quiet">None.</p>)") : JobTable(rows),
                links);
}

}  // namespace

absl::StatusOr<Html> OverviewPage(const Observed& server, const std::string& owner,
                                  int64_t before) {
  NADIR_ASSIGN_OR_RETURN(const Html queue, QueueSection(server, owner));
  NADIR_ASSIGN_OR_RETURN(const Html jobs, JobsSection(server, owner, before));
  return Document("Nadir", owner, /*live=*/true,
                  Markup("<section>{}</section><section>{}</section><section>{}</section>", queue,
                         WorkersSection(server, owner), jobs));
}

absl::StatusOr<Html> OneJobPage(const Observed& server, const std::string& owner,
                                const std::string& id) {
  NADIR_ASSIGN_OR_RETURN(const JobView view, JobView::Load(server, owner, id));
  const Job& job = view.job();
  return Document(Markup("{} - Nadir", job.id), owner, /*live=*/!IsFinal(job.state),
                  Markup(R"(<h1>{} <code>{}</code></h1><div class="panels">{}<div>{}</div></div>)",
                         job.spec.problem, job.id, view.Facts(), view.Plot()));
}

}  // namespace nadir
