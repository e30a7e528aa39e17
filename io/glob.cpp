#include "io/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "engine/base/interrupt.h"
#include "engine/storage/groups/walk.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"

namespace ndc::io {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(std::string_view text) { return text.find_first_of("*?[") != text.npos; }

std::string below(const std::string& path, const std::string& name) {
  return path + (path.empty() || path.ends_with('/') ? "" : "/") + name;
}

/// Folders, or groups.
struct Tree {
  std::function<bool(const std::string&)> has;
  std::function<Strings(const std::string&)> names_in;

  /// The paths from there to every branch below, for `**`. No cycle is followed.
  std::function<Strings(const std::string&)> branches_in;

  void search(const std::string& path, std::span<const std::string> parts, Strings& found) const {
    throw_if_interrupted();
    if (parts.empty()) return found.push_back(path);
    if (parts[0] == "**") {
      static const Strings anything{"*"};
      const std::span<const std::string> rest = parts.size() > 1 ? parts.subspan(1) : anything;
      search(path, rest, found);
      for (const std::string& branch : branches_in(path)) search(below(path, branch), rest, found);
      return;
    }
    if (has(below(path, parts[0]))) return search(below(path, parts[0]), parts.subspan(1), found);
    for (const std::string& name : names_in(path)) {
      // In a flat container one name can hold slashes.
      const std::size_t taken = std::count(name.begin(), name.end(), '/') + 1;
      if (taken > parts.size()) continue;
      const std::string pattern =
          joined({parts.begin(), parts.begin() + static_cast<Index>(taken)}, "/");
      if (fnmatch(pattern.c_str(), name.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0)
        search(below(path, name), parts.subspan(taken), found);
    }
  }

  Strings matches(const std::string& pattern) const {
    Strings parts;
    for (const std::string_view part : split_text(pattern, "/")) {
      if (!part.empty() && (part != "**" || parts.empty() || parts.back() != part))
        parts.emplace_back(part);
    }
    Strings found;
    search(pattern.starts_with('/') ? "/" : "", parts, found);
    std::sort(found.begin(), found.end(), is_naturally_before);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }
};

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

Strings folders_below(const std::string& path) {
  Strings folders;
  for (const std::string& name : names_in_folder(path)) {
    std::error_code ignored;
    if (name.starts_with('.') || !fs::is_directory(fs::symlink_status(below(path, name), ignored)))
      continue;
    if (is_input(below(path, name))) continue;
    folders.push_back(name);
    for (const std::string& inner : folders_below(below(path, name)))
      folders.push_back(below(name, inner));
  }
  return folders;
}

Tree file_tree(const Files& files) {
  return {[&](const std::string& path) { return exists(path) || files.has_pending(path); },
          [&](const std::string& path) {
            Strings names = names_in_readable_folder(path);
            for (std::string& name : files.pending_in(path)) names.push_back(std::move(name));
            return names;
          },
          folders_below};
}

Tree members_of(const Member& root) {
  const auto find = [root](const std::string& path) -> std::optional<Member> {
    try {
      return member_at(root, path);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  return {[find](const std::string& path) { return find(path).has_value(); },
          [find](const std::string& path) {
            const std::optional<Member> member = find(path);
            const auto* group = member ? std::get_if<GroupPtr>(&*member) : nullptr;
            return group != nullptr ? (*group)->names() : Strings();
          },
          [find](const std::string& path) {
            Strings groups;
            if (const std::optional<Member> start = find(path)) {
              walk(*start, [&](const Visit& visit) {
                if (visit.depth > 0 && visit.member && plain_group_in(*visit.member))
                  groups.push_back(visit.path);
              });
            }
            return groups;
          }};
}

void add_members(const Address& pattern, const Files& files, const ReadOptions& options,
                 std::vector<Match>& matches) {
  try {
    const Strings members =
        members_of(files.load({pattern.path, ""}, options)).matches(pattern.member);
    if (members.empty())
      throw Error("no member of {} matches {}", pattern.path, pattern.member)
          .because(Error::Cause::no_match);
    for (const std::string& member : members) matches.push_back({{pattern.path, member}});
  } catch (const Error& error) {
    matches.push_back({pattern, error});
  }
}

}  // namespace

std::optional<std::vector<Match>> expand_glob(const std::string& pattern, const Files& files,
                                              const ReadOptions& options) {
  if (!has_wildcard(pattern)) return std::nullopt;
  Address address = Address::parse(pattern);
  const bool is_one_file =
      !has_wildcard(address.path) || is_url(address.path) || is_input(address.path);
  if (is_one_file && (!has_wildcard(address.member) || address.is_standard_stream()))
    return std::nullopt;

  const Tree folders = file_tree(files);
  Strings paths = is_one_file ? Strings{address.path} : folders.matches(address.path);
  if (const std::size_t colon = address.path.find(':');
      paths.empty() && colon != std::string::npos) {
    // No extension showed where the member begins.
    address = {address.path.substr(0, colon), address.text().substr(colon + 1)};
    paths = folders.matches(address.path);
  }
  std::vector<Match> matches;
  for (const std::string& path : paths) {
    if (is_folder(path) && !is_input(path)) {
      if (address.member.empty()) matches.push_back({{path, ""}, {}, true});
    } else if (has_wildcard(address.member)) {
      add_members({path, address.member}, files, options, matches);
    } else if (!address.path.ends_with('/')) {
      matches.push_back({{path, address.member}});
    }
  }
  const bool is_literal = is_one_file && matches.size() == 1 && !matches[0].failure &&
                          matches[0].address.member == address.member;
  return is_literal ? std::nullopt : std::optional(std::move(matches));
}

Strings matching_paths(const std::string& pattern, const Files& files) {
  Strings paths = pattern.empty() ? Strings() : file_tree(files).matches(pattern);
  if (pattern.ends_with('/')) {
    std::erase_if(paths, std::not_fn(is_folder));
    for (std::string& path : paths) path = below(path, "");
  }
  // As in Python, `**` at the end also stands for no folder at all.
  if (pattern.ends_with("/**")) {
    const Strings tops = matching_paths(pattern.substr(0, pattern.size() - 2), files);
    paths.insert(paths.begin(), tops.begin(), tops.end());
  }
  return paths;
}

std::optional<std::vector<Match>> expand_input(const std::string& pattern, const Files& files,
                                               const ReadOptions& options) {
  std::optional<std::vector<Match>> matches = expand_glob(pattern, files, options);
  if (matches) std::erase_if(*matches, std::mem_fn(&Match::is_folder));
  if (matches && matches->empty())
    throw Error("no file matches {}", pattern).as(ExceptionClass::file_not_found_error);
  return matches;
}

}  // namespace ndc::io
