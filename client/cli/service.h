// What the commands that talk to a service share.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string>

#include "client/cli/arguments.h"
#include "client/cli/progress_line.h"
#include "client/library/client.h"

namespace nadir::cli {

// Connects to --server or NADIR_SERVER, one of which must be given.
absl::StatusOr<Client> Connect(const Arguments& arguments, const CallOptions& call = {});

// What a server calls the data of the file `path`: its name, without the folders.
std::string DatasetLabel(const std::string& path);

// Callbacks that draw on `line`, which must outlive them.
std::function<void(int64_t, int64_t)> ShowUpload(const Arguments& arguments, ProgressLine& line);
Client::EventCallback ShowEvents(ProgressLine& line);

// Why a job has no model: it failed, was cancelled before it had one, or is not over.
absl::Status WhyNoModel(const Job& job);

// The job's model, checked as one from outside, or WhyNoModel.
absl::StatusOr<Model> Download(const Client& client, const Job& job);

// "optimal, objective 0.3172, gap 4.1e-09", or the job's state while it has no model.
std::string Standing(const Job& job);

// In the user's time zone, to the second.
std::string LocalTime(absl::Time time);

}  // namespace nadir::cli
