#include "server/http/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "server/log.h"

namespace nadir {
namespace {

using prometheus::Registry;

template <class T>
T FieldOf(LogFields fields, std::string_view key) {
  for (const LogField& field : fields) {
    if (field.key == key) return std::get<T>(field.value);
  }
  return T();
}

prometheus::Histogram& AddSeconds(Registry& registry, const char* name, const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry).Add(
      {}, std::vector<double>{0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4});
}

void CountEvents(Registry& registry) {
  auto& events = prometheus::BuildCounter()
                     .Name("nadir_events_total")
                     .Help("This server's log events, written or not.")
                     .Register(registry);
  auto& finished = prometheus::BuildCounter()
                       .Name("nadir_jobs_finished_total")
                       .Help("The jobs that this server brought to each final state.")
                       .Register(registry);
  auto& waits = AddSeconds(registry, "nadir_job_wait_seconds", "From submission to first start.");
  auto& runs = AddSeconds(registry, "nadir_job_run_seconds", "From the last start to the end.");
  // Prometheus sees no rise in a series that appears with its first count.
  for (const char* fault : {"worker_crashed", "lease_lost", "store_failed", "call_refused"}) {
    events.Add({{"event", fault}});
  }
  for (const char* state : {"succeeded", "failed", "cancelled"}) finished.Add({{"state", state}});

  SetLogObserver([&](std::string_view event, LogFields fields) {
    events.Add({{"event", std::string(event)}}).Increment();
    if (event == "job_started" && FieldOf<int64_t>(fields, "attempt") == 1) {
      waits.Observe(FieldOf<double>(fields, "wait_seconds"));
    } else if (event == "job_finished") {
      finished.Add({{"state", FieldOf<std::string>(fields, "state")}}).Increment();
      if (FieldOf<int64_t>(fields, "attempt") > 0) runs.Observe(FieldOf<double>(fields, "seconds"));
    }
  });
}

void ReadGauges(const Observed& server, Registry& registry) {
  const auto set = [&](const char* name, const char* help, int64_t value,
                       const prometheus::Labels& labels = {}) {
    auto& family = prometheus::BuildGauge().Name(name).Help(help).Register(registry);
    family.Add(labels).Set(static_cast<double>(value));
  };
  const std::vector<WorkerStatus> workers = server.scheduler.Workers();
  const Admission& admission = server.scheduler.admission();
  set("nadir_build_info", "The release.", 1, {{"version", NADIR_VERSION}});
  set("nadir_workers", "The most jobs that this server runs at once.", std::ssize(workers));
  set("nadir_workers_busy", "The jobs that this server is running.",
      std::count_if(workers.begin(), workers.end(),
                    [](const WorkerStatus& worker) { return !worker.job.empty(); }));
  set("nadir_cores", "The cores that running jobs share.", server.cores);
  set("nadir_memory_bytes", "The memory that running jobs share.", admission.capacity());
  set("nadir_memory_reserved_bytes", "The sum of their estimates.", admission.used());

  const absl::StatusOr<Usage> usage = server.store.GetTotalUsage();
  set("nadir_store_up", "Whether the store answered this scrape.", usage.ok());
  if (!usage.ok()) return;
  set("nadir_stored_bytes", "The store's datasets, specs, checkpoints and models.", usage->bytes);
  for (const auto& [state, count] : JobsByState(*usage)) {
    set("nadir_jobs", "The store's jobs.", count, {{"state", std::string(Name(state))}});
  }
}

}  // namespace

Metrics::Metrics() : counted_(std::make_unique<Registry>()) { CountEvents(*counted_); }

Metrics::~Metrics() { SetLogObserver(nullptr); }

std::string Metrics::Scrape(const Observed& server) const {
  Registry gauges;
  ReadGauges(server, gauges);
  const prometheus::TextSerializer serializer;
  const prometheus::Serializer& text = serializer;
  return text.Serialize(gauges.Collect()) + text.Serialize(counted_->Collect());
}

}  // namespace nadir
