#include "core/types/rating_names.h"

namespace nadir {
namespace {

std::vector<std::string> AsIds(std::initializer_list<std::string> stems) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const char* ending : {"", "id", "_id", "-id", " id", ".id"})
      names.push_back(stem + ending);
  }
  return names;
}

}  // namespace

const std::vector<std::string>& WellKnownNames(RatingRole role) {
  static const std::vector<std::string> kNames[] = {
      AsIds({"user", "customer", "reviewer", "member", "row"}),
      AsIds({"item", "movie", "film", "product", "book", "isbn", "asin", "business", "song",
             "artist", "column", "col"}),
      {"rating", "ratings", "score", "stars", "value", "overall", "book-rating"}};
  return kNames[static_cast<int>(role)];
}

}  // namespace nadir
