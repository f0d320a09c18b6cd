// The model file. nadir/v1/model.proto describes the format.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>

#include "core/types/model.h"

namespace nadir {

// The first bytes of every model file.
inline constexpr std::string_view kModelMagic = "NADIRMOD";

// Takes the next bytes of a file. An error stops the writing and is passed on.
using ByteSink = std::function<absl::Status(std::string_view bytes)>;

// Writes piece by piece, so it needs little memory beyond the model.
absl::Status WriteModel(const Model& model, const ByteSink& sink);
absl::StatusOr<std::string> SerializeModel(const Model& model);

// Gives back the written model bit for bit. INVALID_ARGUMENT if the bytes are no model, are cut
// short or damaged, or come from a newer format. Pass a model from outside through CheckModel
// before using it.
absl::StatusOr<Model> ParseModel(std::string_view bytes);

// ParseModel on a file. Every error is INVALID_ARGUMENT and starts with the path.
absl::StatusOr<Model> ReadModelFile(const std::string& path);

}  // namespace nadir
