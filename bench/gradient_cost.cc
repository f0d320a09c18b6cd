// gradient-cost MODEL ROWS COLUMNS STEPS: on one thread, the seconds of the model's bare steps, of
// a forward run that gives the objective, and of that run and the adjoint run that give the
// gradient. Every other variable is observed at ten of the steps.
#include <fmt/core.h>

#include <chrono>

#include "core/assimilation/cost.h"
#include "core/linalg/parallel.h"
#include "core/linalg/products.h"

namespace nadir::assimilation {
namespace {

template <class Task>
double SecondsOf(const Task& task) {
  const auto start = std::chrono::steady_clock::now();
  task();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

absl::StatusOr<Window> MakeWindow(const std::string& model, Grid grid, int64_t steps) {
  std::vector<double> rows;
  for (int64_t step = steps; step > 0; step -= std::max<int64_t>(steps / 10, 1)) {
    for (int64_t i = 0; i < grid.size(); i += 2) rows.insert(rows.end(), {1.0 * step, 1.0 * i, 1});
  }
  Dataset data{.rows = std::ssize(rows) / 3, .matrix = DenseMatrix{.columns = 3, .values = rows}};
  data.annex.arrays["background"] = TensorOf(10 * Probe(grid.size()), grid.Shape());
  return Window::Of({.assimilation = {.model = model, .velocity = {3, 2}, .diffusion = 1}}, data,
                    data.annex, nullptr);
}

void Measure(const Window& window) {
  Cost cost(window, window.steps(), 1);
  Vector control = Vector::Zero(cost.size());
  Vector next = control;
  double bare = kInfinity;
  double forward = kInfinity;
  double gradient = kInfinity;
  for (Index round = 0; round < 5 + 20'000'000 / window.run_work(); ++round) {
    Vector x = AsVector(window.system.background);
    const auto take_steps = [&] {
      for (Index step = 0; step < window.steps(); ++step, x.swap(next))
        window.dynamics().Step(step, SpanOf(x), SpanOf(next));
    };
    bare = std::min(bare, SecondsOf(take_steps));
    control[0] += 1e-3;
    const double run = SecondsOf([&] { cost.MoveTo(control); });
    forward = std::min(forward, run);
    gradient = std::min(gradient, run + SecondsOf([&] { cost.Gradient(); }));
  }
  fmt::print("{} {} {}\n", bare, forward, gradient);
}

}  // namespace
}  // namespace nadir::assimilation

int main(int argc, char** argv) {
  using namespace nadir::assimilation;
  if (argc != 5) return fmt::print(stderr, "Usage: gradient-cost MODEL ROWS COLUMNS STEPS\n"), 2;
  nadir::SetThreads(1);
  const auto window =
      MakeWindow(argv[1], {std::stoll(argv[2]), std::stoll(argv[3])}, std::stoll(argv[4]));
  if (!window.ok()) return fmt::print(stderr, "{}\n", window.status().ToString()), 2;
  Measure(*window);
}
