#include "tests/client/cli/process.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <regex>
#include <stdexcept>
#include <utility>

namespace nadir::testing {

Process::Process(const std::string& command, const std::string& folder, Output output) {
  std::array<int, 2> out = {-1, -1};
  std::array<int, 2> err = {-1, -1};
  const winsize size = {.ws_row = 24, .ws_col = 80};
  const bool opened = output == Output::kTerminal
                          ? openpty(&out[0], &out[1], nullptr, nullptr, &size) == 0
                          : pipe2(out.data(), O_CLOEXEC) == 0 && pipe2(err.data(), O_CLOEXEC) == 0;
  if (!opened || (pid_ = fork()) < 0) throw std::runtime_error("cannot start " + command);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(output == Output::kTerminal ? out[1] : err[1], STDERR_FILENO);
    if (chdir(folder.c_str()) == 0) execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  close(out[1]);
  close(err[1]);
  streams_ = {out[0], err[0]};
}

Process::~Process() {
  if (pid_ < 0) return;
  Signal(SIGKILL);
  Finish();
}

bool Process::ReadMore() {
  if (streams_[0] < 0 && streams_[1] < 0) return false;
  std::array<pollfd, 2> watched = {{{streams_[0], POLLIN}, {streams_[1], POLLIN}}};
  poll(watched.data(), watched.size(), -1);
  for (size_t k = 0; k < watched.size(); ++k) {
    if (watched[k].revents == 0) continue;
    std::array<char, 4096> buffer;
    if (const ssize_t count = read(streams_[k], buffer.data(), buffer.size()); count > 0) {
      (k == 0 ? ended_.out : ended_.err).append(buffer.data(), count);
    } else {
      close(std::exchange(streams_[k], -1));
    }
  }
  return true;
}

std::string Process::Await(const std::string& pattern) {
  const std::regex expression(pattern, std::regex::icase);
  do {
    for (const std::string* text : {&ended_.out, &ended_.err}) {
      if (std::smatch match; std::regex_search(*text, match, expression)) {
        return match[match.size() > 1 ? 1 : 0];
      }
    }
  } while (ReadMore());
  return "";
}

void Process::Signal(int signal) const {
  if (pid_ > 0) kill(pid_, signal);
}

Ended Process::Finish() {
  while (ReadMore()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  ended_.code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return ended_;
}

}  // namespace nadir::testing
