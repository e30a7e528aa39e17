#include "io/formats/zarr/commit.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "io/formats/zarr/hierarchy.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/paths.h"

namespace ndc::io::zarr {
namespace {

/// Stands in a group while its consolidated metadata is withdrawn, so that after a kill the next
/// save brings that back.
constexpr const char* withdrawal_mark = ".ndc-consolidate";

bool is_chunk_name(std::string_view name) {
  if (name.starts_with('c')) name.remove_prefix(1);
  return name.find_first_not_of("0123456789.") == name.npos;
}

/// Links what a replaced folder holds besides Zarr's files into the one that replaces it.
void keep_other_files(const std::string& old, const std::string& place, bool is_in_array) {
  namespace fs = std::filesystem;
  is_in_array = is_in_array || !is_zarr_group(old);
  for (const std::string& name : names_in_readable_folder(old)) {
    const std::string from = formatted("{}/{}", old, name);
    const std::string to = formatted("{}/{}", place, name);
    std::error_code failure;
    if (is_among(name, metadata_files) || name == withdrawal_mark) continue;
    if (is_in_array ? is_chunk_name(name) : is_zarr_folder(from)) {
      if (is_folder(from) && !fs::is_symlink(from, failure))
        keep_other_files(from, to, is_in_array);
      continue;
    }
    make_folders(place);
    fs::copy(from, to,
             fs::is_symlink(from, failure)
                 ? fs::copy_options::copy_symlinks
                 : fs::copy_options::recursive | fs::copy_options::create_hard_links,
             failure);
    if (failure)
      throw Error("cannot keep {}, which is no part of Zarr: {}", from, failure.message())
          .hint("move it elsewhere first");
  }
}

/// The groups at or above a change that are to have consolidated metadata.
std::set<std::string> consolidated_groups(const FolderDraft::Changes& changes,
                                          const FolderStore& before, const Hierarchy& after) {
  std::set<std::string> paths;
  for (const auto* places : {&changes.folders, &changes.files}) {
    for (const auto& entry : *places) {
      for (std::string path = entry.first; paths.insert(path).second;)
        path = parent_member_path(path);
    }
  }
  std::erase_if(paths, [&](const std::string& path) {
    if (!is_folder(before.name_of(path))) return !path.empty() || after.find(path).value().is_array;
    const auto has = [&](const char* name) {
      return file_exists(before.name_of(join_member_paths(path, name)));
    };
    const std::optional<Json> document =
        read_document(before, join_member_paths(path, "zarr.json"));
    const bool had_it = has(".zmetadata") || has(withdrawal_mark) ||
                        (document && field(*document, "consolidated_metadata").is_object());
    const std::optional<Node> node = had_it || (path.empty() && changes.folders.contains(path))
                                         ? after.find(path)
                                         : std::nullopt;
    return !node || node->is_array;
  });
  return paths;
}

}  // namespace

void commit_changes(FolderDraft& draft, FolderDraft::Changes changes, const std::string& target) {
  const std::shared_ptr<const FolderStore> store = draft.store_with(changes);
  const Hierarchy after(store);
  const auto staged = [&](const std::string& key, const std::string& text) {
    std::string place = draft.new_place();
    write_file(place, store->name_of(key), bytes_of(text));
    return place;
  };
  std::set<std::string> consolidated;
  std::map<std::string, std::string> interim;
  for (const std::string& path : consolidated_groups(changes, FolderStore(target), after)) {
    const auto [name, document] = consolidated_file(after, path);
    const std::string key = join_member_paths(path, name);
    changes.files[key] = staged(key, document_text(document));
    consolidated.insert(key);
    if (name != "zarr.json") continue;
    Json without = document;
    without.erase("consolidated_metadata");
    interim[key] = staged(key, document_text(without));
  }
  FolderDraft::Changes visible = draft.prepare(changes);
  for (auto& [key, place] : visible.folders) {
    const std::string old = formatted("{}/{}", target, key);
    const std::string kept = place.empty() ? draft.new_place() : place;
    if (std::error_code ignored; is_folder(old) && !std::filesystem::is_symlink(old, ignored))
      keep_other_files(old, kept, false);
    if (is_folder(kept)) place = kept;
  }
  std::erase_if(consolidated, [&](const std::string& key) { return !visible.files.contains(key); });
  const auto mark_of = [&](const std::string& key) {
    return target + "/" + before_last_name(key) + withdrawal_mark;
  };

  // Rows beyond an array's shape are no part of it, so the chunks of an append can go first.
  const auto put_files = [&](const auto& is_due) {
    for (const auto& [key, place] : visible.files) {
      if (is_due(key)) draft.put_file(key, place);
    }
  };
  put_files([](const std::string& key) { return !is_among(last_name(key), metadata_files); });
  for (const std::string& key : consolidated) {
    if (interim.contains(key)) File::open_for_reading(interim[key])->sync();
    create_file(mark_of(key), store->name_of(""));
    if (interim.contains(key)) {
      draft.put_file(key, interim[key]);
    } else if (unlink(formatted("{}/{}", target, key).c_str()) != 0 && errno != ENOENT) {
      throw os_error("write", store->name_of(key));
    }
  }
  for (const auto& [key, place] : visible.folders) draft.put_folder(key, place);
  put_files([&](const std::string& key) {
    return is_among(last_name(key), metadata_files) && !consolidated.contains(key);
  });
  put_files([&](const std::string& key) { return consolidated.contains(key); });
  for (const std::string& key : consolidated) unlink(mark_of(key).c_str());
  // Other runs tell by this that what they have read may be out of date.
  utimensat(AT_FDCWD, target.c_str(), nullptr, 0);
}

}  // namespace ndc::io::zarr
