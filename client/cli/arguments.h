// Everything that a command line can say. command_table.cc describes each member.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/types/spec.h"

namespace nadir::cli {

struct Arguments {
  using Word = std::optional<std::string>;

  Word problem;
  Spec spec;  // Without its problem.
  Word warm_start;
  Word key;
  std::optional<int64_t> priority;

  Word input;
  Word y;
  Word format;
  bool header = false;
  bool no_header = false;
  Word decimal;
  Word test;
  Word test_y;

  Word server;
  Word token_file;
  Word tls_ca;
  bool allow_plaintext = false;
  Word job;
  Word dataset;
  Word name;
  std::optional<int64_t> from;

  Word model;
  std::optional<double> lambda;
  bool score = false;
  std::optional<double> threshold;
  std::optional<int64_t> top;
  std::optional<int64_t> steps;
  std::optional<double> c;  // With gamma, a place on an SVM's path.
  std::optional<double> gamma;

  std::vector<std::string> algorithms;
  Word plot;
  Word kind;
  Word against;
  Word title;
  std::vector<std::string> names;

  Word output;
  Word trace;
  Word image;
  Word folder;
  Word export_format;
  bool all = false;
  bool json = false;
  bool quiet = false;
};

}  // namespace nadir::cli
