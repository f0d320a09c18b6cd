#include "server/jobs/fingerprint.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "proto/dataset.h"
#include "proto/translate.h"

namespace nadir {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit(context_.get(), EVP_sha256());
}

void Sha256::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::Finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

std::string Fingerprint(const Dataset& dataset) {
  Sha256 hash = BeginFingerprint(SchemaOf(dataset));
  for (std::string_view array : ArraysOf(dataset)) hash.Add(array);
  return hash.Finish();
}

// A client may spell a schema in more than one way, so it is first put as SchemaOf puts it.
Sha256 BeginFingerprint(v1::DatasetSchema schema) {
  for (v1::DatasetSchema::Column& column : *schema.mutable_columns()) {
    if (!column.has_text_levels()) column.set_numbers(column.numbers());
  }
  Sha256 hash;
  hash.Add(schema.SerializeAsString());
  return hash;
}

std::string Fingerprint(const v1::SubmitJobRequest& request, const std::string& data_hash) {
  v1::SubmitJobRequest essence;
  *essence.mutable_spec() = ToProto(FromProto(request.spec()));  // Drops empty groups.
  essence.set_priority(request.priority());
  essence.set_dataset(data_hash);
  Sha256 hash;
  hash.Add(essence.SerializeAsString());
  hash.Add(request.warm_start());
  return hash.Finish();
}

}  // namespace nadir
