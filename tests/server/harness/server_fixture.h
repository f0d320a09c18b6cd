// A server process on a free port with a store of its own, and a client of it.
#pragma once

#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/library/client.h"
#include "tests/server/harness/fake_solver.h"
#include "tests/server/harness/server_process.h"

namespace nadir {

// The value, or an exception that fails the test with the status.
template <class T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// The status has this code, and its message holds `words`.
testing::AssertionResult IsError(const absl::Status& status, absl::StatusCode code,
                                 const std::string& words = "");

// Polls `holds`, and gives up only after far longer than any passing test needs.
bool Eventually(const std::function<bool()>& holds);

// Two columns, where row i is (i, 1).
Dataset Ramp(int64_t rows = 3);

struct CommandResult {
  int exit_code = 0;
  std::string output;  // Both streams.
};
CommandResult RunCommand(const std::string& command);

class ServerFixture : public testing::Test {
 protected:
  ServerFixture();
  ~ServerFixture() override;

  // A restart keeps the port and the store.
  void Start(int workers = 1, const std::string& program = NADIR_FAKE_SERVER);
  // Returns the wait status.
  int Stop(int signal = SIGKILL) { return process_.Stop(signal); }
  const ServerProcess& process() const { return process_; }

  const Client& client() const { return client_.value(); }  // NOLINT: throws before Start.
  const std::string& address() const { return process_.address(); }
  std::filesystem::path store() const { return folder_ / "store"; }
  // How many datasets and models the store has, in its folder or inside its database.
  int StoredFiles() const;

  // Gated jobs finish once OpenGate has been called.
  Spec Gated(const std::string& behaviour = "gated") const;
  void OpenGate() const;

  std::string Submit(const Spec& spec, const SubmitOptions& options = {}) const;
  // Watches until an event passes the test, and returns it.
  JobEvent AwaitEvent(const std::string& job, const std::function<bool(const JobEvent&)>& test,
                      int64_t after_sequence = 0) const;
  JobEvent AwaitProgress(const std::string& job, int64_t after_sequence = 0) const;

  // For the next Start.
  std::vector<std::string> flags_;
  ClientOptions client_options_;

 private:
  std::filesystem::path folder_;
  ServerProcess process_;
  std::optional<Client> client_;
};

}  // namespace nadir
