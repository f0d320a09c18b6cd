// Everything that --json prints. Each result is one line of ASCII; a number that is not finite is
// null, and bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>

#include "client/cli/comparison.h"
#include "client/cli/report.h"
#include "client/io/read.h"
#include "core/api/inspect.h"
#include "core/api/predict.h"
#include "core/api/verify.h"
#include "core/types/catalogue.h"
#include "proto/job.h"

namespace nadir::cli {

std::string ReportJson(const Model& model, const ReportOptions& options);
// The keys of ReportJson for a job without a model, and "error". `job` may be empty.
std::string FailureJson(const std::string& job, const std::string& problem,
                        const absl::Status& error);

std::string ComparisonJson(const Comparison& comparison, const std::optional<std::string>& picture);

std::string EventJson(const JobEvent& event);
std::string JobJson(const Job& job);
std::string JobsJson(std::span<const Job> jobs);
std::string DatasetJson(const DatasetInfo& dataset);
std::string DatasetsJson(std::span<const DatasetInfo> datasets);

std::string ScoresJson(const Model& model, const Predictions& predictions);
std::string VerificationJson(const Verification& verification);
std::string InspectionJson(const Input& input, std::span<const ColumnProfile> columns);
std::string ProblemsJson(std::span<const ProblemInfo> problems);

}  // namespace nadir::cli
