// The one table of problems, options and algorithms. Validation, the command's flags, the
// translation to protocol messages and `nadir problems` all read it.
#pragma once

#include <absl/status/status.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/types/spec.h"
#include "core/types/tolerance.h"

namespace nadir {

using OptionSlot =
    std::variant<bool*, std::optional<int64_t>*, std::optional<double>*,
                 std::optional<std::string>*, std::vector<double>*, std::vector<std::string>*>;

// The numbers that an option accepts, and how to say so. NaN and infinities never pass.
struct NumberRule {
  bool (*accepts)(double) = nullptr;
  std::string_view description;
};

struct OptionInfo {
  std::string_view group;  // The member of Spec, and of the Spec message: "linear".
  std::string_view name;   // The field within the group: "l1_ratio".
  OptionSlot (*slot)(Spec&);
  std::string_view value_name;  // "A" in "--l1-ratio A"; empty for a switch.
  std::string_view help;
  NumberRule rule;
  std::vector<std::string_view> choices;  // Empty when any text goes.
  std::string_view spelling;  // The flag, where it is not the name. Two problems may then share it.

  // The command reads the file, and sends its numbers as the dataset's array of this name.
  bool NamesFile() const { return value_name == "FILE"; }
  std::string Flag() const;   // "--l1-ratio"
  std::string Field() const;  // "spec.linear.l1_ratio"
  bool IsSet(const Spec& spec) const;
};

// What a problem can offer an algorithm. core/forms has the interfaces.
enum class Form {
  kSmooth,            // A gradient and Hessian products.
  kQuadratic,         // The same, with a constant Hessian.
  kResiduals,         // A sum of squares, and its Jacobian.
  kProximal,          // A smooth part, and a part with a prox.
  kFiniteSum,         // A mean over rows, and a part with a prox.
  kSmoothFiniteSum,   // The same, with smooth terms.
  kCoordinates,       // A smooth part and a separable one.
  kSplit,             // Two parts, each with a prox.
  kSmoothSplit,       // The same, with a smooth first part.
  kSaddle,            // f(Kx) + g(x).
  kEquality,          // f(x) under a linear equation.
  kSmoothLoss,        // A smooth loss of linear scores, and a separable penalty.
  kPiecewiseLoss,     // The same, with a piecewise linear loss.
  kLinearSystem,      // The least norm that solves Ax = y.
  kSparseRecovery,    // An L1 norm and a residual norm, one of them bounded.
  kMargins,           // A hinge loss of linear scores, and a squared norm.
  kSparseMargins,     // The same, with an L1 norm.
  kKernelDual,        // The dual of an SVM, by rows of its kernel matrix.
  kFactors,           // A squared loss of a matrix's entries or images, and its nuclear norm.
  kEntryBounds,       // The nuclear norm, with bounds on some entries.
  kLowRankAndSparse,  // The nuclear norm of one part of a matrix, and the L1 norm of the rest.
  kPrecision,         // A Gaussian likelihood of a precision matrix, and its L1 norm.
  kDenoising,         // The distance from an image, and the total variation.
  kDeblurring,        // The same, through a convolution.
  kAtomsAndCodes      // Rows as sparse sums of atoms that are learned too.
};

// What an algorithm asks of the penalty and the bounds. Each includes the one before.
enum class Demand { kNothing, kConvex, kDifferentiable };

struct AlgorithmInfo {
  std::string_view name;
  std::string_view summary;
  std::vector<Form> forms;  // It needs one of them.
  Demand demand = Demand::kNothing;
  std::vector<std::string_view> options;     // Those of the group "method" that it takes.
  std::vector<std::string_view> step_rules;  // Its choices for step_rule.
  int64_t max_iterations = 100'000;          // The default.
};

// core/api/family.cc has the solver of each.
enum class Family {
  kLinearModel,
  kRecovery,
  kSvm,
  kRanking,
  kLowRank,
  kRobustPca,
  kGraphicalLasso,
  kImaging,
  kAssimilation,
  kNetwork,
  kAutoencoder,
  kDictionary
};
enum class ResponseKind {
  kNumber,
  kCount,
  kTwoClasses,
  kManyClasses,
  kTwoOrMoreClasses,  // One score for two classes, as with kTwoClasses.
  kNone
};

struct ProblemInfo {
  std::string_view name;
  std::string_view summary;
  std::string_view objective;
  Family family;
  ResponseKind response;
  std::vector<std::string_view> penalties;  // The default first; empty if it takes none.
  std::vector<std::string_view> options;    // Names from Options().
  std::vector<Form> forms;
  // Those of Algorithms() that take one of the forms. "auto" always goes.
  std::vector<std::string_view> algorithms;

  double tolerance = kDefaultTolerance;
  std::string_view cv_measure = "deviance";  // The default.
  std::string_view example;  // The arguments after its name, unless it is a linear model.
  // What its models do: "predict", "transform", and the PredictOptions that they take.
  std::vector<std::string_view> uses = {"predict", "lambda", "score"};
  std::map<std::string_view, std::string_view> help;  // By option, in place of the general one.
  // If some of `forms` depend on the options: the one of them that would rule out `form`, in
  // words ("a kernel"), or empty.
  std::string (*withholds)(const Spec& spec, Form form) = nullptr;
  // Refuses options that contradict each other, or are missing. Each has passed its own rule.
  absl::Status (*check)(const Spec& spec) = nullptr;
  // In place of `response`, where the options decide it.
  ResponseKind (*response_for)(const Spec& spec) = nullptr;
  // The options of the group "method" that it takes with every algorithm, "auto" included.
  std::vector<std::string_view> own_settings;

  bool Takes(std::string_view option) const;
};

std::span<const OptionInfo> Options();
std::span<const AlgorithmInfo> Algorithms();
std::span<const ProblemInfo> Problems();

// Null for an unknown name.
const OptionInfo* FindOption(std::string_view name);
const ProblemInfo* FindProblem(std::string_view name);
const AlgorithmInfo* FindAlgorithm(std::string_view name);

// `problem` may be null.
std::string_view HelpFor(const ProblemInfo* problem, const OptionInfo& option);

// solver.tol, else the default of the spec's problem.
double Tolerance(const Spec& spec);

// What the response holds. `spec` names a known problem.
ResponseKind ResponseOf(const Spec& spec);

// The penalty that the spec gives, else its problem's default; "none" if the problem takes none.
std::string_view PenaltyName(const Spec& spec);

// The largest lambda: 0 without a penalty, and 1 to stand for a default path.
double FirstLambda(const Spec& spec);

// What in the spec's penalty or bounds fails the demand: "the l1 penalty". Empty if nothing does.
std::string Obstacle(const Spec& spec, Demand demand);

// The algorithms that can solve the spec's problem with its penalty and bounds, without "auto".
std::vector<std::string_view> FittingAlgorithms(const Spec& spec);

// Whether the option may be given along with this algorithm, which may be "auto".
bool Applies(const OptionInfo& option, std::string_view algorithm);

// Refuses an algorithm that does not fit, and the settings that it does not take.
absl::Status CheckAlgorithm(const Spec& spec);

// INVALID_ARGUMENT with the message "spec.GROUP.NAME: complaint".
absl::Status OptionError(std::string_view name, std::string_view complaint);

// Everything that can be checked without the data. An error's message starts with its field, as
// OptionError's does, or with "spec.problem: ".
absl::Status CheckSpec(const Spec& spec);

}  // namespace nadir
