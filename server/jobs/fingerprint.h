// Telling whether two datasets, or two submissions, are the same. Hashes are SHA-256 in
// hexadecimal.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/types/dataset.h"
#include "nadir/v1/service.pb.h"

struct evp_md_ctx_st;

namespace nadir {

class Sha256 {
 public:
  Sha256();
  void Add(std::string_view bytes);
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// Of the schema and the arrays.
std::string Fingerprint(const Dataset& dataset);
// Gives the same, once the arrays of an upload with this schema have been added.
Sha256 BeginFingerprint(v1::DatasetSchema schema);

// Of the spec, the priority, the warm start and the data's hash, which may be empty.
std::string Fingerprint(const v1::SubmitJobRequest& request, const std::string& data_hash);

}  // namespace nadir
