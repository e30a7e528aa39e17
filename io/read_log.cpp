#include "io/read_log.h"

#include <sys/stat.h>

#include "engine/storage/groups/structure.h"
#include "io/opening.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

/// False too if that cannot be told.
bool is_same_in_both(const GroupPtr& before, const Member& now, const std::string& path) {
  try {
    const std::optional<Member> first = find_member_at(before, path);
    const std::optional<Member> second = find_member_at(now, path);
    return first && second ? have_same_elements(*first, *second) : !first && !second;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ReadLog::Version ReadLog::Version::at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {{status.st_dev, status.st_ino},
          {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

ReadLog::Change ReadLog::Change::made_by(const Replacement& replacement) {
  // The lock on a folder is still held, so whatever has its name is this run's.
  return {{replacement.original()->identity(), replacement.original_stamp()},
          replacement.original()->is_regular()
              ? Version{replacement.current()->identity(), replacement.current()->stamp()}
              : Version::at(replacement.target())};
}

void ReadLog::note(const std::string& file, const std::string& member, const Version& version,
                   const Member& root, const ReadOptions& options) {
  constexpr std::size_t most_kept_open = 4;
  const GroupPtr group = plain_group_in(root);
  auto& reads = reads_[file];
  // This takes the place of earlier reads at or below the member.
  const std::string path = group ? member : "";
  if (path.empty()) reads.clear();
  reads.erase(reads.lower_bound(path + '/'), reads.lower_bound(path + char{'/' + 1}));
  reads[path] = {
      version,
      group,
      {.raw = options.raw, .decodes_times = options.decodes_times, .scheduler = options.scheduler}};
  if (group) recent_.push_back(group);
  if (recent_.size() > most_kept_open) recent_.pop_front();
}

void ReadLog::require_current(const std::string& file, const std::string& name,
                              std::span<const Item> items, bool replaces_all) const {
  const auto found = reads_.find(file);
  if (found == reads_.end()) return;
  const auto& reads = found->second;
  const Version version = Version::at(file);
  std::map<std::pair<bool, bool>, std::optional<Member>> roots;  // By how they are decoded.
  const auto require = [&](const Read& read, const std::string& path) {
    if (read.version == version || version == Version()) return;
    const GroupPtr before = read.root.lock();
    std::optional<Member>& now = roots[{read.options.raw, read.options.decodes_times}];
    if (before && !now) now = open_path(file, read.options);
    if (before && is_same_in_both(before, *now, path)) return;
    throw Error("another process has changed {} since it was loaded, and this save would undo that",
                before ? Address{name, path}.text() : name)
        .hint("load it again; with -o, runs that read their output take turns");
  };
  for (const Item& item : items) {
    if (item.is_group() && !replaces_all) continue;
    for (std::string above = item.path;; above = parent_member_path(above)) {
      const auto read = reads.find(above);
      if (read != reads.end()) require(read->second, item.path);
      if (read != reads.end() || above.empty()) break;
    }
    const std::string prefix = item.path.empty() ? "" : item.path + '/';
    for (auto read = reads.lower_bound(prefix);
         read != reads.end() && read->first.starts_with(prefix); ++read)
      require(read->second, read->first);
    if (replaces_all) return;
  }
}

void ReadLog::note_own_change(const std::string& file, const Change& change) {
  const auto found = reads_.find(file);
  if (found == reads_.end()) return;
  for (auto& entry : found->second) {
    if (entry.second.version == change.before) entry.second.version = change.after;
  }
}

}  // namespace ndc::io
