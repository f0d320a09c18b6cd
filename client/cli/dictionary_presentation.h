#pragma once

#include "client/cli/presentation.h"

namespace nadir::cli {

const Presentation& DictionaryPresentation();

}  // namespace nadir::cli
