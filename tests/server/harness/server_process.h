// A server as a child process, which dies with the thread that started it.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

namespace nadir {

class ServerProcess {
 public:
  ServerProcess() = default;
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() { Stop(); }

  // `words` are the program and its flags but for --listen: a restart keeps the port. The log is
  // appended to the file `log`, if that is given. False if the server exits rather than listens.
  bool Start(std::vector<std::string> words, const std::string& log = "");
  // Returns the wait status.
  int Stop(int signal = SIGKILL);

  pid_t pid() const { return pid_; }
  const std::string& address() const { return address_; }
  std::vector<pid_t> Workers() const;

 private:
  std::string address_ = "127.0.0.1:0";
  pid_t pid_ = 0;
};

}  // namespace nadir
