// The commands' names, parameters and help.
#include "client/cli/commands.h"
#include "client/cli/shared_parameters.h"

namespace nadir::cli {
namespace {

Parameter Json(Arguments& a) { return {"--json", &a.json, "", "Print JSON"}; }
Parameter Quiet(Arguments& a) { return {"-q,--quiet", &a.quiet, "", "Show no progress"}; }
Parameter ModelFile(Arguments& a) { return Required("MODEL", &a.model, "A saved model"); }
Parameter JobId(Arguments& a) { return Required("JOB", &a.job, "The id that `submit` printed"); }
Parameter Title(Arguments& a) {
  return {"--title", &a.title, "TEXT", "The picture's heading, or '' for none"};
}
Parameter Cost(Arguments& a) {
  return {"--C", &a.c, "C", "Of a model with several Cs, the one to use"};
}
Parameter Gamma(Arguments& a) { return {"--gamma", &a.gamma, "G", "The same for an SVM's gamma"}; }
Parameters GraphFlags(Arguments& a) {
  return {{"--names", &a.names, "A,B", "Names for a graph's variables, in order"},
          {"--lambda", &a.lambda, "V", "Use the graph at the path's nearest lambda"}};
}
Parameters DataFile(Arguments& a) {
  return InputParameters(a, "A data file, or - for standard input");
}
Parameters ColumnRoles(Arguments& a) {
  return {SpecParameter(*FindOption("target"), a.spec),
          SpecParameter(*FindOption("categorical"), a.spec)};
}
Parameters FileOptions(Arguments& a) {
  Parameters flags;
  for (const OptionInfo& option : Options()) {
    if (option.NamesFile()) flags.push_back(SpecParameter(option, a.spec));
  }
  return flags;
}

// clang-format off
Command SolveCommand(Arguments& a) {
  return {"solve", "Fit a model, print its report and save it",
    "Without a server the job runs in this process. Ctrl-C stops it and saves the best model so "
    "far. `nadir solve PROBLEM --help` shows the options of that problem alone.",
    {"nadir solve lasso houses.csv --target price --ignore id --cv 10 -o houses.nadir",
     "nadir solve logistic patients.csv --target event --penalty l1 --cv 10",
     "nadir solve ridge features.npy --y response.npy --lambda 0.1 --json"},
    RunSolve,
    RequestParameters(a) + Parameters{
      {"-o,--output", &a.output, "MODEL", "Where to save the model (default: a fresh name)"},
      {"--test", &a.test, "FILE", "Score the model on these held-out rows"},
      {"--test-y", &a.test_y, "FILE", "The response of --test, as --y is of INPUT"},
    } + ReportParameters(a) + Parameters{Quiet(a)} + ServerParameters(a)};
}

Command CompareCommand(Arguments& a) {
  Parameters request = RequestParameters(a);
  for (Parameter& parameter : request) {
    if (parameter.name == "--time-limit") parameter.help = "The limit for each algorithm (default 10)";
    if (parameter.name != "--algorithm") continue;
    parameter = {"--algorithms", &a.algorithms, "A,B", "Those to run (default: all that fit)", {},
                 parameter.heading};
  }
  return {"compare", "Run every algorithm that fits a problem, and tabulate time, iterations and gap",
    "The data is uploaded once, and the algorithms run one at a time. A setting such as --step goes "
    "to those that take it. Ctrl-C prints what there is. No model is kept. `nadir compare PROBLEM "
    "--help` lists that problem's algorithms.",
    {"nadir compare lasso houses.csv --target price --lambda 0.1 --plot race.svg",
     "nadir compare logistic train.svm --penalty l2 --lambda 1e-4 --algorithms newton,fista --json"},
    RunCompare,
    request + Parameters{
      {"--plot", &a.plot, "FILE.svg", "Draw the gap against time"}, Title(a), Json(a), Quiet(a)} +
      ServerParameters(a)};
}

Command DataCommand(Arguments& a) {
  return {"data", "Keep datasets on a server, to upload once and solve many times", "",
    {"id=$(nadir data put houses.csv)", "nadir solve lasso dataset:$id --target price"},
    nullptr, {}, {
    {"put", "Upload a dataset and print its id",
     "Every column is uploaded, and stays until `nadir data delete`.",
     {"nadir data put features.npy --y response.npy --name survey"},
     RunDataPut,
     DataFile(a) + ColumnRoles(a) + FileOptions(a) + Parameters{
       {"--name", &a.name, "NAME", "A label for `data list` (default: the file's name)"},
       Json(a), Quiet(a)} + ServerParameters(a)},
    {"list", "List the server's datasets, the newest first", "",
     {"nadir data list --json"},
     RunDataList, Parameters{Json(a)} + ServerParameters(a)},
    {"delete", "Delete a dataset", "It is refused while a queued or running job needs the dataset.",
     {"nadir data delete $id"},
     RunDataDelete,
     Parameters{Required("ID", &a.dataset, "The id that `data put` printed")} + ServerParameters(a)}}};
}

std::vector<Command> JobCommands(Arguments& a) {
  return {
    {"submit", "Queue a job on a server and print its id",
     "The job is stored before its id is printed, and outlives a restart of the server.",
     {"job=$(nadir submit lasso houses.csv --target price --server 127.0.0.1:50051)",
      "nadir submit ridge dataset:$id --target price --key nightly-0412 --priority 5"},
     RunSubmit,
     RequestParameters(a) + Parameters{
       {"--key", &a.key, "K", "The same key with the same request and data gives the same job"},
       {"--priority", &a.priority, "N", "Higher runs first (default 0)"},
       Json(a), Quiet(a)} + ServerParameters(a)},
    {"watch", "Follow a job's progress until it ends",
     "Ctrl-C only detaches. The exit code is that of `solve`.",
     {"nadir watch $job", "nadir watch $job --json --from 120"},
     RunWatch,
     Parameters{JobId(a), {"--from", &a.from, "SEQUENCE", "Resume after this event"},
      {"--json", &a.json, "", "Print each event as a JSON object on its own line"},
      Quiet(a)} + ServerParameters(a)},
    {"wait", "Wait for a job and print its report",
     "Ctrl-C only detaches. The exit code is that of `solve`.",
     {"nadir wait $job --json", "nadir wait $job -o houses.nadir"},
     RunWait,
     Parameters{JobId(a), {"-o,--output", &a.output, "MODEL", "Also save the model"}} +
       ReportParameters(a) + Parameters{Quiet(a)} + ServerParameters(a)},
    {"cancel", "Stop a job",
     "A running job keeps its best model so far, which `nadir result` fetches.",
     {"nadir cancel $job"},
     RunCancel, Parameters{JobId(a), Json(a)} + ServerParameters(a)},
    {"delete", "Delete a finished job, its model and the data uploaded for it", "",
     {"nadir delete $job"},
     RunDelete, Parameters{JobId(a)} + ServerParameters(a)},
    {"result", "Download a finished job's model", "",
     {"nadir result $job -o houses.nadir"},
     RunResult,
     Parameters{JobId(a),
       {"-o,--output", &a.output, "MODEL", "Where to save it (default: a fresh name)"},
       ImageParameter(a)} +
       ServerParameters(a)},
    {"jobs", "List a server's jobs, the newest first", "",
     {"nadir jobs --server 127.0.0.1:50051"},
     RunJobs, Parameters{Json(a)} + ServerParameters(a)},
    DataCommand(a)};
}

std::vector<Command> LocalCommands(Arguments& a) {
  Parameters new_rows = DataFile(a);
  new_rows.front().required = false;  // --top, --steps and most pictures need none.
  return {
    {"predict", "Predict new rows, as CSV on standard output",
     "There is a row for each row of INPUT, whose columns are matched by name. Classes are given "
     "in your own labels, with their probabilities or scores.",
     {"nadir predict houses.nadir new_houses.csv > prices.csv",
      "nadir predict path.nadir test.csv --lambda 0.05 --score -o prices.csv"},
     RunPredict,
     Parameters{ModelFile(a)} + new_rows + Parameters{
       {"--lambda", &a.lambda, "V", "The point of the path to use (default: the chosen one)"},
       Cost(a), Gamma(a),
       {"--threshold", &a.threshold, "T",
        "Predict the positive one of two classes above this score or probability"},
       {"--top", &a.top, "N", "List the best unseen items of each user, or of those in INPUT"},
       {"--steps", &a.steps, "N", "Forecast this many steps beyond the last observation"},
       {"--score", &a.score, "",
        "Also score against INPUT's response; on standard error, unless -o takes the rows"},
       {"--all", &a.all, "", "With --score, print the confusion matrix of however many classes"},
       {"-o,--output", &a.output, "FILE", "Write the rows to a file"},
       {"--json", &a.json, "", "Print the scores as one JSON object, in place of the rows"}}},
    {"transform", "Write INPUT as a model transforms it",
     "A network gives its last hidden layer, an autoencoder its code and a dictionary its sparse "
     "codes, beside each row's label and ready for `nadir solve`. A model of `complete` fills in "
     "the holes of a table.",
     {"nadir transform network.nadir images.npy --y labels.npy -o features.csv",
      "nadir transform survey.nadir survey.csv -o filled.csv"},
     RunTransform,
     Parameters{ModelFile(a)} + DataFile(a) + Parameters{
       {"--lambda", &a.lambda, "V", "The point of the path to use (default: the chosen one)"},
       {"--target", &a.spec.data.target, "NAME",
        "The label to keep (default: the response, else the one ignored column)"},
       {"-o,--output", &a.output, "FILE", "Write the rows to a file: CSV, .npy, or .svm for LIBSVM"}}},
    {"show", "Print a saved model's report", "",
     {"nadir show houses.nadir", "nadir show path.nadir --lambda 0.05 --all"},
     RunShow,
     Parameters{ModelFile(a),
       {"--lambda", &a.lambda, "V", "List the coefficients at the path's nearest lambda"},
       Cost(a), Gamma(a)} +
       ReportParameters(a)},
    {"plot", "Draw a model's convergence, coefficient path or cross-validation curve",
     "By default it draws the cross-validation curve if there is one, else the path if there are "
     "several lambdas, else the convergence. Of a graphical lasso it draws the graph, of a "
     "network its learning curves, and with INPUT the reconstructions of its first rows.",
     {"nadir plot houses.nadir -o houses.svg", "nadir plot houses.nadir --kind path -o path.svg",
      "nadir plot autoencoder.nadir images.npy -o reconstructions.svg"},
     RunPlot,
     Parameters{ModelFile(a)} + new_rows + Parameters{
      Required("-o,--output", &a.output, "The picture, or - for standard output", "FILE.svg"),
      {"--kind", &a.kind, "NAME", "What to draw", {"convergence", "path", "cv", "spectrum", "graph", "analysis", "fields",
                                                   "learning", "weights", "atoms", "reconstructions"}},
      {"--shape", &a.spec.matrix.shape, "M,N", "A tile's height and width (default: square); 1,N draws lines"},
      {"--against", &a.against, "NAME", "The x axis of convergence", {"iterations", "time"}},
      Title(a)} + GraphFlags(a)},
    {"export", "Write a model's arrays, a file each",
     "A linear model has lambda, coef, intercept, objective and gap, with a row for each lambda. "
     "features.csv and classes.csv name the axes.",
     {"nadir export houses.nadir --to arrays --format csv"},
     RunExport,
     Parameters{ModelFile(a), Required("--to", &a.folder, "The folder to write in, made if need be", "FOLDER"),
      {"--format", &a.export_format, "NAME", "The files' format (default npy)", {"npy", "csv"}}} +
       GraphFlags(a)},
    {"verify", "Check a model's certificate against its training data",
     "It recomputes the objective and the gap without solving. The exit code is 0 if they hold, "
     "and 1 if they do not.",
     {"nadir verify houses.nadir houses.csv"},
     RunVerify, Parameters{ModelFile(a)} + DataFile(a) + Parameters{Json(a)}},
    {"inspect", "Show how a file is read: each column's type, levels and missing cells", "",
     {"nadir inspect patients.csv", "zcat patients.csv.gz | nadir inspect - --categorical ward"},
     RunInspect, DataFile(a) + ColumnRoles(a) + Parameters{Json(a)}},
    {"problems", "List the problems, with their objectives, options and algorithms", "",
     {"nadir problems", "nadir problems quantile --json"},
     RunProblems, {{"PROBLEM", &a.problem, "", "Only this one"}, Json(a)}}};
}
// clang-format on

}  // namespace

Command CommandTable(Arguments& arguments) {
  Command root = {
      "nadir",
      "Fit machine-learning models, with a certificate of how close to optimal they are",
      "`nadir COMMAND --help` describes a command.",
      {"nadir inspect houses.csv",
       "nadir solve lasso houses.csv --target price --cv 10 -o houses.nadir",
       "nadir predict houses.nadir new_houses.csv > prices.csv"},
      nullptr,
      ServerParameters(arguments),
      {SolveCommand(arguments), CompareCommand(arguments)}};
  for (const auto& group : {LocalCommands(arguments), JobCommands(arguments)}) {
    root.subcommands.insert(root.subcommands.end(), group.begin(), group.end());
  }
  return root;
}

}  // namespace nadir::cli
