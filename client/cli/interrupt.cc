#include "client/cli/interrupt.h"

#include <semaphore.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace nadir::cli {
namespace {

// `timeout` and process groups deliver one request twice, which must not count as insisting.
constexpr std::chrono::milliseconds kEchoTime{500};

// Posting a semaphore is one of the few things that a signal handler may do.
sem_t wake;

void Wake(int /*signal*/) { sem_post(&wake); }

}  // namespace

Interrupt::Interrupt(std::vector<int> signals) : signals_(std::move(signals)) {
  sem_init(&wake, 0, 0);
  Handle(Wake);
  listener_ = std::jthread([this](const std::stop_token& ending) { Listen(ending); });
}

Interrupt::~Interrupt() {
  listener_.request_stop();
  sem_post(&wake);
}

void Interrupt::Handle(void (*handler)(int)) const {
  for (const int signal : signals_) std::signal(signal, handler);
}

void Interrupt::Listen(const std::stop_token& ending) {
  while (sem_wait(&wake) != 0) {
  }
  if (!ending.stop_requested()) {
    source_.request_stop();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, ending, kEchoTime, [] { return false; });
  }
  Handle(SIG_DFL);
}

}  // namespace nadir::cli
