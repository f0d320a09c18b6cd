// Going through a text whose lines are a few words each.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "client/io/cells.h"
#include "client/io/text_chunks.h"

namespace nadir::io {

class WordLines {
 public:
  WordLines(const Source& source, std::vector<Chunk> chunks)
      : source_(source), chunks_(std::move(chunks)), rest_(chunks_.front().text) {}

  // Moves to the next line that has a word. False at the end.
  bool Next() {
    words_.clear();
    while (words_.empty()) {
      if (rest_.empty()) {
        source_.Release(chunks_[chunk_].text);
        if (chunk_ + 1 == chunks_.size()) return false;
        rest_ = chunks_[++chunk_].text;
      }
      ++line_;
      std::string_view text = TakeLine(rest_);
      for (auto word = TakeWord(text); !word.empty(); word = TakeWord(text)) words_.push_back(word);
    }
    return true;
  }

  const std::vector<std::string_view>& words() const { return words_; }
  int64_t line() const { return line_; }

  // An error that starts with the word at `position`.
  absl::Status RefuseWord(size_t position, std::string_view reason) const {
    return source_.ErrorAt(line_, words_[position].data(),
                           fmt::format("{} {}", Quoted(words_[position]), reason));
  }
  // `fields` says what the words should be.
  absl::Status Expect(size_t count, std::string_view fields) const {
    if (words_.size() == count) return absl::OkStatus();
    return source_.ErrorAt(line_,
                           words_.size() > count ? words_[count].begin() : words_.back().end(),
                           fmt::format("the line has {}; it needs {}: {}",
                                       Counted(std::ssize(words_), "field"), count, fields));
  }

 private:
  const Source& source_;
  std::vector<Chunk> chunks_;
  size_t chunk_ = 0;
  std::string_view rest_;
  int64_t line_ = 0;
  std::vector<std::string_view> words_;
};

}  // namespace nadir::io
