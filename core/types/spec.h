// What to solve. An option that is left out takes its default; options.cc describes each one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nadir {

// The column that a LIBSVM file's query ids become, and that a ranking takes unless told otherwise.
inline constexpr const char* kDefaultQueryColumn = "qid";

// Which columns play which part.
struct DataOptions {
  std::optional<std::string> target;
  std::vector<std::string> ignore;
  std::optional<std::string> weights;
  std::vector<std::string> categorical;
  std::optional<std::string> missing;
  std::optional<std::string> positive;
  std::vector<std::string> class_weight;
  std::optional<std::string> query;
  std::optional<std::string> rows;
  std::optional<std::string> columns;
  std::optional<std::string> values;
  std::vector<std::string> names;
};

// The objective of a linear model. Other problems take their penalty and its weight from here too.
struct LinearOptions {
  std::optional<std::string> penalty;
  std::vector<double> lambda;
  std::optional<int64_t> path;
  std::optional<double> lambda_min_ratio;
  std::optional<double> l1_ratio;
  std::optional<double> gamma;
  std::optional<double> tau;
  std::optional<double> delta;
  bool no_intercept = false;
  bool no_standardize = false;
  std::vector<std::string> unpenalized;
  std::optional<double> lower;
  std::optional<double> upper;
};

// The constraints of compressed sensing.
struct RecoveryOptions {
  std::optional<double> radius;
  std::optional<double> epsilon;
};

// Support vector machines and ranking.
struct SvmOptions {
  std::vector<double> c;
  bool squared = false;
  bool hard_margin = false;
  bool standardize = false;
  std::optional<std::string> kernel;
  std::vector<double> kernel_gamma;
  std::optional<int64_t> degree;
  std::optional<double> coef0;
  std::optional<std::string> multiclass;
  std::optional<double> cache_size;
};

// Matrix completion, robust PCA and the graphical lasso.
struct MatrixOptions {
  std::optional<int64_t> rank;
  bool no_center = false;
  std::optional<double> offset_shrinkage;
  std::optional<std::string> repeats;
  std::optional<double> holdout;
  std::optional<std::string> epsilon_column;
  std::vector<double> shape;
  bool covariance = false;
  bool no_penalize_diagonal = false;
};

// Denoising and deblurring.
struct ImagingOptions {
  std::optional<double> noise;
  std::optional<std::string> blur;
};

// 4D-Var data assimilation.
struct AssimilationOptions {
  std::optional<std::string> model;
  std::optional<std::string> background;
  std::optional<double> background_sigma;
  std::optional<double> correlation_length;
  std::optional<std::string> background_covariance;
  std::optional<double> observation_sigma;
  std::optional<double> model_sigma;
  std::optional<double> dt;
  std::optional<double> forcing;
  std::vector<double> grid;
  std::vector<double> velocity;
  std::optional<double> diffusion;
  std::optional<std::string> step_matrix;
};

// Networks, autoencoders and dictionaries.
struct LearningOptions {
  std::vector<double> hidden;
  std::optional<std::string> activation;
  std::optional<std::string> loss;
  std::optional<double> learning_rate;
  std::optional<double> validation;
  std::optional<int64_t> patience;
  std::optional<std::string> pretrain;
  std::optional<int64_t> pretrain_epochs;
  std::optional<int64_t> atoms;
};

// Cross-validation.
struct TuningOptions {
  std::optional<int64_t> cv;
  std::optional<std::string> cv_group;
  std::optional<std::string> cv_folds;
  std::optional<std::string> cv_measure;
  std::optional<std::string> cv_rule;
};

// How to solve, and when to stop.
struct SolverOptions {
  std::optional<std::string> algorithm;
  std::optional<double> tol;
  std::optional<int64_t> max_iterations;
  std::optional<double> time_limit;
  std::optional<int64_t> threads;
  std::optional<int64_t> seed;
  bool full_trace = false;
};

// Settings of a named algorithm, in place of those that it would choose.
struct MethodOptions {
  std::optional<std::string> step_rule;
  std::optional<double> step;
  std::optional<double> lipschitz;
  std::optional<double> convexity;
  std::optional<double> momentum;
  bool no_restart = false;
  std::optional<int64_t> history;
  std::optional<int64_t> epochs;
  std::optional<int64_t> batch;
  std::optional<std::string> averaging;
  std::optional<std::string> order;
  std::optional<int64_t> block_size;
  std::optional<double> rho;
  bool fixed_rho = false;
  std::optional<double> relaxation;
};

struct Spec {
  std::string problem;
  DataOptions data;
  LinearOptions linear;
  RecoveryOptions recovery;
  TuningOptions tuning;
  SolverOptions solver;
  MethodOptions method;
  SvmOptions svm;
  MatrixOptions matrix;
  ImagingOptions imaging;
  AssimilationOptions assimilation;
  LearningOptions learning;
};

}  // namespace nadir
