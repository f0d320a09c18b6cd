#include "client/cli/test_set.h"

#include <set>

#include "client/cli/exit_code.h"
#include "client/cli/inputs.h"
#include "core/api/predict.h"
#include "core/encoding/columns.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::cli {
namespace {

Source TestSource(const Arguments& arguments) { return {*arguments.test, arguments.test_y}; }

absl::Status CheckColumns(const Spec& spec, const Dataset& training, const Dataset& test) {
  if (FindProblem(spec.problem)->Takes("rows")) return absl::OkStatus();  // It may list pairs.
  if (!spec.data.target && !training.response.empty() && test.response.empty() &&
      test.Find(training.response) == nullptr) {
    return Invalid("there is no response to score against; give it with --test-y FILE");
  }
  if (!training.IsTable() || !test.IsTable()) return absl::OkStatus();
  std::set<std::string> covered(spec.data.ignore.begin(), spec.data.ignore.end());
  for (const std::string& name : RoleColumns(spec)) covered.insert(name);
  if (!test.response.empty()) covered.insert(spec.data.target.value_or(training.response));
  for (const Column& column : test.columns) covered.insert(column.name);
  for (const Column& column : training.columns) {
    if (!covered.contains(column.name)) {
      return Invalid("there is no column {}, which the training data has; {}", Quoted(column.name),
                     DescribeColumns(test));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Input> ReadTestSet(const Arguments& arguments, const Request& request) {
  const Source source = TestSource(arguments);
  if (!request.input) return Read(arguments, source, request.spec.data);
  std::vector<std::string> names = ColumnsNamedBy(request.spec);
  const Dataset training = Respelled(request.input->dataset, names);
  DataOptions data = request.spec.data;
  for (const Column& column : training.columns) {
    names.push_back(column.name);
    if (std::holds_alternative<Text>(column.cells)) data.categorical.push_back(column.name);
  }
  NADIR_ASSIGN_OR_RETURN(Input test, Read(arguments, source, data));
  test.dataset = Respelled(std::move(test.dataset), names);
  NADIR_RETURN_IF_ERROR(Blame(source.Name(), CheckColumns(request.spec, training, test.dataset)));
  return test;
}

absl::Status AddTestScores(const Arguments& arguments, const Input& test, Model& model) {
  // Like the training scores, those of an untuned path are at its last fit.
  const std::optional<int64_t> chosen = model.chosen;
  model.chosen = chosen.value_or(std::ssize(model.path) - 1);
  const absl::StatusOr<Predictions> predictions = Predict(model, test.dataset, {.score = true});
  model.chosen = chosen;
  NADIR_RETURN_IF_ERROR(Blame(TestSource(arguments).Name(), predictions.status()));
  model.scores.insert(model.scores.end(), predictions->scores.begin(), predictions->scores.end());
  for (const auto& [name, array] : predictions->annex.arrays) model.annex.arrays[name] = array;
  for (const std::string& note : predictions->notes) {
    model.summary.notes.push_back("In the test data: " + note);
  }
  return absl::OkStatus();
}

}  // namespace nadir::cli
