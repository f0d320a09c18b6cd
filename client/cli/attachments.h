// The files that options name, such as a blur's kernel or a background. The command reads them and
// their numbers go with the dataset, so a server never opens a path.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

#include "client/io/read.h"
#include "core/types/catalogue.h"

namespace nadir::cli {

struct AttachedFile {
  const OptionInfo* option = nullptr;
  std::string path;
};

std::vector<AttachedFile> AttachedFiles(const Spec& spec);

// Leaves only the last part of each path: a job and a model need not tell where files lie.
void KeepBaseNames(Spec& spec);

// Adds each file to the dataset's annex, as core/types/attachment.h describes.
absl::Status ReadAttachments(const Spec& spec, Input& input);

}  // namespace nadir::cli
