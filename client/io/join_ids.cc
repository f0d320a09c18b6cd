#include "client/io/join_ids.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/io/cells.h"
#include "client/io/formats.h"

namespace nadir::io {
namespace {

// Column names: the family's and the person's, or the person's alone.
using IdColumns = std::vector<std::string>;

std::vector<IdColumns> CandidateIds(const Dataset& table) {
  const auto find = [&](const std::string& wanted) -> const Column* {
    for (const Column& column : table.columns) {
      const std::string name = absl::AsciiStrToLower(column.name);
      if (name == wanted || name == "#" + wanted) return &column;
    }
    return nullptr;
  };
  const Column* family = find("fid");
  const Column* person = find("iid") != nullptr ? find("iid") : find("id");
  if (family != nullptr && person != nullptr) return {{family->name, person->name}};
  if (person != nullptr) return {{person->name}};
  if (table.columns.size() == 2) return {{table.columns[0].name}};
  return {{table.columns[0].name, table.columns[1].name}, {table.columns[0].name}};
}

std::vector<std::string> KeysOf(const Dataset& dataset, const IdColumns& ids) {
  std::vector<std::string> keys(dataset.rows);
  for (const std::string& name : ids) {
    const auto& text = std::get<Text>(dataset.Find(name)->cells);
    for (int64_t row = 0; row < dataset.rows; ++row) {
      if (name != ids.front()) keys[row] += ' ';
      if (text.codes[row] >= 0) keys[row] += text.levels[text.codes[row]];
    }
  }
  return keys;
}

// Each person's row in `table`, or -1.
absl::StatusOr<std::vector<int64_t>> MatchRows(const Source& source, const Dataset& table,
                                               const IdColumns& ids, const Dataset& people) {
  const auto wanted = KeysOf(people, ids.size() == 2 ? IdColumns{"FID", "IID"} : IdColumns{"IID"});
  constexpr int64_t kShared = -1;
  absl::flat_hash_map<std::string, int64_t> person_of;
  for (int64_t person = 0; person < people.rows; ++person) {
    const auto [found, is_new] = person_of.try_emplace(wanted[person], person);
    if (!is_new) found->second = kShared;
  }
  const auto keys = KeysOf(table, ids);
  std::vector<int64_t> rows(people.rows, -1);
  for (int64_t row = 0; row < table.rows; ++row) {
    const auto found = person_of.find(keys[row]);
    if (found == person_of.end()) continue;
    if (found->second == kShared) {
      return source.Error(
          "{}: several people in the .fam file have the id {}; give each row a "
          "FID and an IID that name one person",
          table.Place(row), Quoted(keys[row]));
    }
    if (rows[found->second] >= 0) {
      return source.Error("{}: the id {} is on {} too; keep one row for each person",
                          table.Place(row), Quoted(keys[row]), table.Place(rows[found->second]));
    }
    rows[found->second] = row;
  }
  return rows;
}

void TakeRows(const std::vector<int64_t>& rows, Dataset& table) {
  for (Column& column : table.columns) {
    if (auto* text = std::get_if<Text>(&column.cells)) {
      std::vector<int32_t> codes(rows.size());
      std::transform(rows.begin(), rows.end(), codes.begin(),
                     [&](int64_t row) { return row < 0 ? -1 : text->codes[row]; });
      text->codes = table.Own(std::move(codes));
    } else {
      std::vector<double> values(rows.size());
      std::transform(rows.begin(), rows.end(), values.begin(), [&](int64_t row) {
        return row < 0 ? kMissingNumber : At(std::get<Values>(column.cells), row);
      });
      column.cells = Values(table.Own(std::move(values)));
    }
  }
  table.rows = std::ssize(rows);
  table.lines = {};
}

}  // namespace

absl::StatusOr<Input> AlignWithPeople(const Source& source, TableOptions options,
                                      const Dataset& table, const Dataset& people) {
  const std::vector<std::string> text_columns = options.text_columns;
  for (const IdColumns& ids : CandidateIds(table)) {
    // Read again with the ids as text, so that 007 is not 7.
    options.text_columns = text_columns;
    options.text_columns.insert(options.text_columns.end(), ids.begin(), ids.end());
    NADIR_ASSIGN_OR_RETURN(Input input, ReadSource(source, options));
    NADIR_ASSIGN_OR_RETURN(const auto rows, MatchRows(source, input.dataset, ids, people));
    const int64_t absent = std::count(rows.begin(), rows.end(), -1);
    if (absent == people.rows) continue;
    if (absent > 0) {
      input.notes.push_back(fmt::format(
          "has no row for {} of the {} people, whose values are missing", absent, people.rows));
    }
    std::erase_if(input.dataset.columns, [&](const Column& column) {
      return std::find(ids.begin(), ids.end(), column.name) != ids.end();
    });
    TakeRows(rows, input.dataset);
    return input;
  }
  return source.Error(
      "has none of the ids in the .fam file, such as {}; start each row with the "
      "FID and the IID, or with the IID",
      Quoted(KeysOf(people, {"FID", "IID"})[0]));
}

}  // namespace nadir::io
