// Which of the shelf's files this server has on its own disk, and which of them must stay there.
#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace nadir {

// Safe to use from many threads. It must outlive its pins.
class FileCache {
 public:
  struct File {
    std::string name;
    int64_t bytes = 0;
    std::mutex loading;  // Held by the one thread that brings it here.

   private:
    friend FileCache;
    int pins_ = 0;
    bool is_copy_ = false;
  };
  // Keeps the file from being evicted.
  using Pin = std::shared_ptr<File>;

  // Copies that are not pinned are evicted, the longest unused first, while all the files together
  // take more than `capacity`.
  FileCache(std::filesystem::path folder, int64_t capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  // Makes room for the file, which need not be there yet.
  Pin Use(const std::string& name, int64_t bytes);
  // Until this is called, the file is the only one of its kind and stays.
  void MarkAsCopy(File& file);
  // Deletes the file even if it is pinned. Returns whether it was a copy.
  bool Remove(const std::string& name);

  // The copies that are not pinned.
  std::vector<std::string> Idle() const;
  // Deletes those of them that still are.
  void Evict(const std::vector<std::string>& names);

 private:
  using Files = std::list<std::shared_ptr<File>>;

  // These need mutex_.
  static bool IsIdle(const File& file) { return file.is_copy_ && file.pins_ == 0; }
  Files::iterator Erase(Files::iterator place);
  void Trim();

  const std::filesystem::path folder_;
  const int64_t capacity_;

  mutable std::mutex mutex_;  // Guards the rest, and the private members of each file.
  Files files_;               // The longest unused first.
  std::map<std::string, Files::iterator> places_;
  int64_t bytes_ = 0;
};

}  // namespace nadir
