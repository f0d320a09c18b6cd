#include "server/postgres/cache.h"

#include <unistd.h>

namespace nadir {

FileCache::Pin FileCache::Use(const std::string& name, int64_t bytes) {
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = places_.try_emplace(name);
  if (is_new) {
    entry->second = files_.insert(files_.end(), std::make_shared<File>());
    files_.back()->name = name;
    files_.back()->bytes = bytes;
    bytes_ += bytes;
  }
  files_.splice(files_.end(), files_, entry->second);
  const std::shared_ptr<File> file = files_.back();
  ++file->pins_;
  Trim();
  lock.unlock();
  return {file.get(), [this, file](File*) {
            const std::lock_guard unpinning(mutex_);
            --file->pins_;
            Trim();
          }};
}

void FileCache::MarkAsCopy(File& file) {
  const std::lock_guard lock(mutex_);
  file.is_copy_ = true;
}

bool FileCache::Remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto entry = places_.find(name);
  if (entry == places_.end()) {
    unlink((folder_ / name).c_str());
    return false;
  }
  const bool is_copy = (*entry->second)->is_copy_;
  Erase(entry->second);
  return is_copy;
}

std::vector<std::string> FileCache::Idle() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const std::shared_ptr<File>& file : files_) {
    if (IsIdle(*file)) names.push_back(file->name);
  }
  return names;
}

void FileCache::Evict(const std::vector<std::string>& names) {
  const std::lock_guard lock(mutex_);
  for (const std::string& name : names) {
    const auto entry = places_.find(name);
    if (entry != places_.end() && IsIdle(**entry->second)) Erase(entry->second);
  }
}

FileCache::Files::iterator FileCache::Erase(Files::iterator place) {
  const File& file = **place;
  unlink((folder_ / file.name).c_str());
  bytes_ -= file.bytes;
  places_.erase(file.name);
  return files_.erase(place);
}

void FileCache::Trim() {
  for (auto place = files_.begin(); place != files_.end() && bytes_ > capacity_;) {
    place = IsIdle(**place) ? Erase(place) : std::next(place);
  }
}

}  // namespace nadir
