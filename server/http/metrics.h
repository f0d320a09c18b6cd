// A server's figures for Prometheus. No label names an owner, a job or anything that a user chose.
#pragma once

#include <memory>
#include <string>

#include "server/http/observed.h"

namespace prometheus {
class Registry;
}

namespace nadir {

// Counts the log's events for as long as it lives. Safe to use from many threads.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  // In the text format.
  std::string Scrape(const Observed& server) const;

 private:
  const std::unique_ptr<prometheus::Registry> counted_;
};

}  // namespace nadir
