#include "tests/server/harness/server_fixture.h"

#include <absl/time/clock.h>
#include <sys/wait.h>

#include <cstdio>
#include <fstream>

#include "proto/wire.h"
#include "server/store/sqlite.h"

namespace nadir {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(60);

}  // namespace

testing::AssertionResult IsError(const absl::Status& status, absl::StatusCode code,
                                 const std::string& words) {
  if (status.code() == code && status.message().find(words) != absl::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status.ToString();
}

bool Eventually(const std::function<bool()>& holds) {
  for (const absl::Time end = absl::Now() + kPatience; absl::Now() < end;) {
    if (holds()) return true;
    absl::SleepFor(absl::Milliseconds(5));
  }
  return false;
}

Dataset Ramp(int64_t rows) {
  std::vector<double> values;
  for (int64_t row = 0; row < rows; ++row) {
    values.insert(values.end(), {static_cast<double>(row), 1});
  }
  Dataset dataset{.rows = rows};
  dataset.matrix = DenseMatrix{.columns = 2, .values = dataset.Own(std::move(values))};
  return dataset;
}

CommandResult RunCommand(const std::string& command) {
  std::FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WEXITSTATUS(status), output};
}

ServerFixture::ServerFixture()
    : folder_(std::filesystem::temp_directory_path() / ("nadir-test-" + RandomId())) {
  std::filesystem::create_directory(folder_);
}

ServerFixture::~ServerFixture() {
  Stop();
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

// The server shares out six cores, whatever the machine has.
void ServerFixture::Start(int workers, const std::string& program) {
  std::vector<std::string> words = {
      program, "--store", store(), "--workers", std::to_string(workers), "--cores", "6"};
  words.insert(words.end(), flags_.begin(), flags_.end());
  ASSERT_TRUE(process_.Start(words));
  client_ = Must(Client::Connect(address(), client_options_));
}

int ServerFixture::StoredFiles() const {
  const auto inside = Must(Sqlite::Open(store() / "jobs.sqlite"))
                          ->Number("SELECT count(*) FROM items WHERE length(content) > 0", {});
  int count = static_cast<int>(Must(inside).value_or(0));
  for (const auto& entry : std::filesystem::directory_iterator(store())) {
    count += entry.path().extension().string().starts_with(".stored-") ? 1 : 0;
  }
  return count;
}

Spec ServerFixture::Gated(const std::string& behaviour) const {
  return FakeSpec(behaviour, folder_ / "gate");
}

void ServerFixture::OpenGate() const { std::ofstream(folder_ / "gate") << "open"; }

std::string ServerFixture::Submit(const Spec& spec, const SubmitOptions& options) const {
  return Must(client().Submit(spec, Ramp(), options)).id;
}

JobEvent ServerFixture::AwaitEvent(const std::string& job,
                                   const std::function<bool(const JobEvent&)>& test,
                                   int64_t after_sequence) const {
  std::stop_source found;
  std::optional<JobEvent> result;
  const auto look = [&](const JobEvent& event) {
    if (result || !test(event)) return;
    result = event;
    found.request_stop();
  };
  const absl::Status ended =
      client()
          .Watch(job, look, after_sequence, {absl::Now() + kPatience, found.get_token()})
          .status();
  if (!result) throw std::runtime_error("the event never came: " + ended.ToString());
  return *result;
}

JobEvent ServerFixture::AwaitProgress(const std::string& job, int64_t after_sequence) const {
  return AwaitEvent(
      job, [](const JobEvent& event) { return event.progress.stage == "gated"; }, after_sequence);
}

}  // namespace nadir
