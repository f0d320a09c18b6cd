// Matching column names that differ only in letter case, as a header does once it is saved again.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/types/dataset.h"
#include "core/types/model.h"

namespace nadir {

// The columns of weights, groups and folds, where the spec names them.
std::vector<std::string> RoleColumns(const Spec& spec);

// The columns that the options give a part; for a model, its own columns too.
std::vector<std::string> ColumnsNamedBy(const Spec& spec);
std::vector<std::string> ColumnsNamedBy(const Model& model);

// Gives a column the spelling of a wanted name that no column has, if the two differ in the case of
// ASCII letters alone, and neither could be paired with another.
Dataset Respelled(Dataset dataset, std::span<const std::string> wanted);

}  // namespace nadir
