// The names by which the columns of a ratings table are known without being asked for.
#pragma once

#include <string>
#include <vector>

namespace nadir {

enum class RatingRole { kRows, kColumns, kValues };

// In lower case: "user", "userid", "user_id" and so on.
const std::vector<std::string>& WellKnownNames(RatingRole role);

}  // namespace nadir
