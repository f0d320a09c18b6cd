// bare-steps MODEL INPUT RESPONSE: repeats a model's solve without the driver. It prepares the
// data, takes as many steps, certifies the last point, and prints the seconds and the objective.
#include <fmt/core.h>

#include <chrono>

#include "client/io/read.h"
#include "core/algorithms/algorithm_choice.h"
#include "core/forms/certifier.h"
#include "core/linalg/parallel.h"
#include "core/linear/instance.h"
#include "core/types/status.h"
#include "proto/model_file.h"
#include "server/allocator.h"

namespace nadir {
namespace {

absl::Status Repeat(const char* model_path, const char* input_path, const char* response_path) {
  NADIR_ASSIGN_OR_RETURN(const Model model, ReadModelFile(model_path));
  NADIR_ASSIGN_OR_RETURN(const Input input,
                         ReadInput(input_path, {.response_path = response_path}));
  const auto start = std::chrono::steady_clock::now();
  SetThreads(Processors());
  NADIR_ASSIGN_OR_RETURN(const Prepared prepared, Prepare(model.spec, input.dataset));
  const Composite form = prepared.instance->form();
  const Goal goal{model.MainFit().lambda, model.spec.solver.tol.value_or(1e-6)};
  const auto algorithm =
      MakeAlgorithm(model.summary.algorithm, form, {form.EmptyPoint()}, {&goal, 1});
  algorithm->Begin({&goal, 1});
  for (int64_t step = 0; step < model.summary.iterations; ++step) algorithm->Step();
  const Certificate certificate = Certifier(form).Certify(algorithm->point(), goal.lambda);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", seconds.count(), certificate.objective);
  return absl::OkStatus();
}

}  // namespace
}  // namespace nadir

int main(int count, char** words) {
  nadir::KeepFreedMemory();
  const absl::Status status = count == 4 ? nadir::Repeat(words[1], words[2], words[3])
                                         : absl::InvalidArgumentError("give MODEL INPUT RESPONSE");
  if (!status.ok()) fmt::print(stderr, "{}\n", std::string(status.message()));
  return status.ok() ? 0 : 1;
}
