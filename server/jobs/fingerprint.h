// Telling whether two datasets, or two submissions, are the same. Hashes are SHA-256 in
// hexadecimal.
#pragma once

#include <string>

#include "core/types/dataset.h"
#include "nadir/v1/service.pb.h"

namespace nadir {

// Of the schema and the arrays.
std::string Fingerprint(const Dataset& dataset);

// Of the spec, the priority, the warm start and the data.
std::string Fingerprint(const v1::SubmitJobRequest& request, const v1::Dataset& dataset);

}  // namespace nadir
