// The command and a server with tokens and TLS.
#include <fmt/format.h>

#include <csignal>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kToken = "secret-0123456789abcdef";
// Loopback in fact, so nothing leaves the machine, but not a spelling that the guards know.
constexpr const char* kSeemsFar = "[::ffff:127.0.0.1]";

class Guarded : public CommandTest {
 protected:
  Guarded() {
    Write("tokens", fmt::format("ann {}\n", kToken));
    Write("token", fmt::format("\xef\xbb\xbf{}\r\n", kToken));
  }

  static std::string Server(const std::string& flags) {
    return fmt::format("'{}' --store ../store --listen 127.0.0.1:0 {}", NADIR_SERVER_PROGRAM,
                       flags);
  }
  void MakeCertificate(const std::string& name) const {
    const Ended made = Shell(fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=nadir "
        "-addext subjectAltName=IP:127.0.0.1 -keyout {0}.key -out {0}.pem",
        name));
    ASSERT_EQ(made.code, 0) << made.err;
  }
};

TEST_F(Guarded, SolvesOverTlsAndLogsNoSecret) {
  MakeCertificate("own");
  MakeCertificate("other");
  Process server("exec " + Server("--tokens tokens --tls-cert own.pem --tls-key own.key"), folder_);
  const std::string port = server.Await(R"(listening on [0-9.]+:([0-9]+)\s)");
  server_ = "tls://127.0.0.1:" + port;
  EXPECT_NEAR(
      JsonOf(fmt::format("solve {} --token-file token --tls-ca own.pem", kLasso))["objective"],
      kLassoObjective, 1e-10);

  Write("wrong", "secret-fedcba9876543210");
  EXPECT_THAT(Refusal("jobs --tls-ca own.pem --token-file wrong"), HasSubstr("refused the token"));
  EXPECT_THAT(Refusal("jobs --tls-ca own.pem"), HasSubstr("NADIR_TOKEN"));
  EXPECT_THAT(Refusal("jobs --tls-ca own.pem --token-file tokens"), Not(HasSubstr("secret")));
  EXPECT_THAT(Refusal("jobs --tls-ca own.key"), HasSubstr("--tls-ca: "));
  for (const std::string& doubtful :
       {std::string(), std::string("--tls-ca other.pem"), "--server 127.0.0.1:" + port,
        fmt::format("--tls-ca own.pem --server 'tls://{}:{}'", kSeemsFar, port)}) {
    const Ended ended = Nadir("jobs --token-file token " + doubtful);
    EXPECT_EQ(ended.code, 1) << doubtful;
    EXPECT_THAT(ended.err, HasSubstr("TLS"));
  }
  server.Signal(SIGTERM);
  const std::string log = server.Finish().err;
  EXPECT_THAT(log, HasSubstr("call_refused"));
  EXPECT_THAT(log, Not(HasSubstr("secret")));
}

TEST_F(Guarded, ATokenFromTheEnvironmentGoesInClearOnlyWhenTold) {
  const std::string listen = fmt::format("--listen '{}:0'", kSeemsFar);
  Process server(fmt::format("exec env NADIR_TOKEN={} {}", kToken, Server(listen)), folder_);
  server_ = server.Await(R"(listening on (\S+)\s)");
  EXPECT_THAT(Refusal("jobs"), HasSubstr("needs a token"));
  EXPECT_THAT(Refusal("jobs --token-file token"), HasSubstr("--allow-plaintext"));
  EXPECT_EQ(JsonOf("jobs --token-file token --allow-plaintext"), Json::array());
  const Ended ended =
      Shell(fmt::format("env NADIR_TOKEN={} NADIR_ALLOW_PLAINTEXT=1 '{}' jobs --server '{}'",
                        kToken, NADIR_PROGRAM, server_));
  EXPECT_EQ(ended.code, 0) << ended.err;
}

TEST_F(Guarded, AServerDoesNotStartLessSafeThanAsked) {
  MakeCertificate("own");
  MakeCertificate("other");
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {Server(fmt::format("--listen '{}:0'", kSeemsFar)), "--allow-anonymous"},
      {"env NADIR_TOKEN= " + Server(""), "NADIR_TOKEN: "},
      {Server("--tokens ''"), "--tokens: "},
      {Server("--tokens absent"), "absent: cannot be read"},
      {Server("--tokens token"), "token: line 1: "},
      {Server("--tls-cert own.pem"), "give both"},
      {Server("--tls-cert own.key --tls-key own.key"), "--tls-cert: "},
      {Server("--tls-cert own.pem --tls-key other.key"), "--tls-key: "}};
  for (const auto& [command, words] : refusals) {
    const Ended ended = Shell(command);
    EXPECT_EQ(ended.code, 2) << command;
    EXPECT_THAT(ended.err, HasSubstr(words));
    EXPECT_THAT(ended.err, Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace nadir::testing
