// A comparison for people: its table and its picture.
#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <algorithm>

#include "client/cli/comparison.h"
#include "client/cli/console.h"
#include "client/cli/layout.h"
#include "core/tuning/cross_validation.h"
#include "plot/convergence.h"

namespace nadir::cli {
namespace {

bool HasCosts(const Comparison& comparison) { return TunedName(comparison.spec) == "C"; }

std::string Label(const Trial& trial) {
  if (!trial.summary || trial.summary->algorithm == trial.algorithm()) return trial.algorithm();
  return fmt::format("{} ({})", trial.algorithm(), trial.summary->algorithm);
}

std::string Table(const Comparison& comparison) {
  const bool has_violation = absl::c_any_of(comparison.trials, [](const Trial& trial) {
    return trial.summary && trial.summary->violation;
  });
  std::vector<std::string> header = {"algorithm", "seconds", "iterations", "objective", "gap"};
  if (has_violation) header.emplace_back("violation");
  if (comparison.IsPath()) header.emplace_back(HasCosts(comparison) ? "fits" : "lambdas");
  const size_t figures = header.size() - 1;
  header.emplace_back("status");
  TextTable table('<' + std::string(figures, '>') + "<<");
  table.AddRow(header);
  for (const Trial& trial : comparison.trials) {
    std::vector<std::string> row = {Label(trial)};
    if (const std::optional<Summary>& summary = trial.summary) {
      row.insert(
          row.end(),
          {fmt::format("{:.4f}", summary->solve_seconds), fmt::to_string(summary->iterations),
           fmt::format("{:#.9g}", summary->objective), fmt::format("{:.1e}", summary->gap)});
      if (has_violation) row.push_back(fmt::format("{:.1e}", summary->violation.value_or(0)));
      if (comparison.IsPath()) row.push_back(fmt::to_string(trial.path.size()));
    }
    row.resize(1 + figures, "-");
    row.emplace_back(trial.Status());
    if (trial.algorithm() == comparison.automatic) row.emplace_back("<- auto");
    table.AddRow(std::move(row));
  }
  return table.Render();
}

// The advice on warm starts is left out, since a comparison keeps no model.
std::vector<std::string> Remarks(const Trial& trial) {
  if (!trial.summary)
    return trial.error.ok() ? std::vector<std::string>() : std::vector{Explain(trial.error)};
  std::vector<std::string> notes = trial.summary->notes;
  for (std::string& note : notes) {
    if (const size_t advice = note.find(", or go on from this model");
        advice != std::string::npos) {
      note = note.substr(0, advice) + '.';
    }
  }
  return notes;
}

// Each remark once, after the algorithms that it concerns, unless it concerns all that ran.
std::string Notes(const Comparison& comparison) {
  std::vector<std::pair<std::string, std::vector<const Trial*>>> remarks;
  for (const Trial& trial : comparison.trials) {
    for (const std::string& remark : Remarks(trial)) {
      auto same =
          absl::c_find_if(remarks, [&](const auto& other) { return other.first == remark; });
      if (same == remarks.end()) same = remarks.insert(same, {remark, {}});
      same->second.push_back(&trial);
    }
  }
  const auto ran =
      absl::c_count_if(comparison.trials, [](const Trial& trial) { return trial.summary; });
  std::vector<std::string> notes = comparison.notes;
  for (const auto& [remark, trials] : remarks) {
    std::vector<std::string_view> names;
    for (const Trial* trial : trials) names.push_back(trial->algorithm());
    const bool is_general = trials.front()->summary && std::ssize(trials) == ran;
    notes.push_back(is_general ? remark : fmt::format("{}: {}", fmt::join(names, ", "), remark));
  }
  std::string text = notes.empty() ? "" : "\nNotes\n";
  for (const std::string& note : notes) {
    text += fmt::format("  - {}\n", Wrap(Printable(note), kPageWidth - 4, "    "));
  }
  return text;
}

std::string LegendName(const Trial& trial) {
  if (trial.Code() == ExitCode::kSuccess) return Label(trial);
  return fmt::format("{} ({})", Label(trial), trial.Status());
}

// The first point of the trace from `iteration` on. A sampled trace may lack that very one.
std::vector<TracePoint>::const_iterator At(const Trial& trial, int64_t iteration) {
  return std::partition_point(trial.trace.begin(), trial.trace.end() - 1,
                              [&](const TracePoint& point) { return point.iteration < iteration; });
}

// The part of the trace that is spent on the path's `position`, timed from its own start.
std::vector<TracePoint> Leg(const Trial& trial, size_t position) {
  if (position >= trial.path.size()) return {};
  if (position == 0) return {trial.trace.begin(), At(trial, trial.path[0].iteration) + 1};
  const auto before = At(trial, trial.path[position - 1].iteration);
  std::vector<TracePoint> leg(before + 1, At(trial, trial.path[position].iteration) + 1);
  for (TracePoint& point : leg) point.seconds -= before->seconds;
  return leg;
}

plot::Chart GapChart(const Comparison& comparison, const std::vector<const Trial*>& trials,
                     size_t position) {
  std::vector<std::vector<TracePoint>> legs;
  std::vector<plot::Run> runs;
  legs.reserve(trials.size());
  runs.reserve(trials.size());
  for (const Trial* trial : trials) {
    runs.push_back({LegendName(*trial), legs.emplace_back(Leg(*trial, position))});
  }
  return plot::ConvergenceChart(
      runs,
      {plot::Against::kSeconds, trials.front()->summary->certificate, comparison.Tolerance()});
}

plot::Chart PathProgressChart(const std::vector<const Trial*>& trials) {
  plot::Chart chart = {.title = "Along the path",
                       .x = {.label = "Time (seconds)", .log = true},
                       .y = {.label = "Fits reached", .whole = true, .from_zero = true}};
  for (const Trial* trial : trials) {
    plot::Series series = {.look = plot::Look::kMarkedLine};
    for (const Milestone& milestone : trial->path) {
      series.samples.push_back(
          {At(*trial, milestone.iteration)->seconds, series.samples.size() + 1.0});
    }
    chart.series.push_back(std::move(series));
  }
  return chart;
}

}  // namespace

std::string ComparisonReport(const Comparison& comparison) {
  std::string text;
  if (!comparison.problem_in_words.empty()) {
    text = fmt::format("Problem  {}\n", Printable(comparison.problem_in_words));
  }
  text +=
      fmt::format("Limits   a gap of {:g} (--tol), or {:g} s for each algorithm (--time-limit)\n",
                  comparison.Tolerance(), *comparison.spec.solver.time_limit);
  return fmt::format("{}\n{}{}", text, Table(comparison), Notes(comparison));
}

// On a path the gap starts afresh at each lambda, so the last one stands for them all.
plot::Figure ComparisonFigure(const Comparison& comparison) {
  std::vector<const Trial*> trials;
  const Trial* longest = &comparison.trials.front();
  for (const Trial& trial : comparison.trials) {
    if (trial.summary) trials.push_back(&trial);
    if (trial.path.size() > longest->path.size()) longest = &trial;
  }
  plot::Chart gaps = GapChart(comparison, trials, longest->path.size() - 1);
  if (!comparison.IsPath()) return {.note = gaps.note, .panels = {gaps}};
  gaps.title = HasCosts(comparison) ? "At the last C, from the one before"
                                    : fmt::format("At the last λ, {:.3g}, from the one before",
                                                  longest->path.back().lambda);
  plot::Figure figure = {
      .note = gaps.note, .panels = {PathProgressChart(trials), gaps}, .columns = 2};
  for (plot::Chart& panel : figure.panels) {
    panel.width = 340;
    panel.height = gaps.height;
  }
  return figure;
}

}  // namespace nadir::cli
