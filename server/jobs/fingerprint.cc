#include "server/jobs/fingerprint.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <memory>
#include <vector>

#include "proto/dataset.h"
#include "proto/translate.h"

namespace nadir {
namespace {

std::string Sha256(std::string_view head, const std::vector<std::string_view>& rest) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  EVP_DigestUpdate(context.get(), head.data(), head.size());
  for (std::string_view part : rest) EVP_DigestUpdate(context.get(), part.data(), part.size());
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace

std::string Fingerprint(const Dataset& dataset) {
  return Sha256(SchemaOf(dataset).SerializeAsString(), ArraysOf(dataset));
}

std::string Fingerprint(const v1::SubmitJobRequest& request, const v1::Dataset& dataset) {
  v1::SubmitJobRequest essence;
  *essence.mutable_spec() = ToProto(FromProto(request.spec()));  // Drops empty groups.
  essence.set_priority(request.priority());
  essence.set_dataset(dataset.sha256());
  return Sha256(essence.SerializeAsString(), {request.warm_start()});
}

}  // namespace nadir
