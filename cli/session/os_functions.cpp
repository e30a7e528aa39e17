#include "cli/session/os_functions.h"

#include <algorithm>
#include <filesystem>

#include "cli/session/file_functions.h"
#include "cli/session/session.h"
#include "engine/interpreter/values/convert.h"
#include "io/store/paths.h"

namespace ndc::cli {
namespace {

namespace fs = std::filesystem;

Error file_error(const std::string& path, int number) {
  return Error("{}: {}", path, std::generic_category().message(number)).as(class_of_errno(number));
}

/// "folder", "file", "other", or "" if there is nothing.
std::string kind_of_file(Session& session, const std::string& path) {
  return session.look_at_files("what is at " + path, [&] {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    return Strings{fs::is_directory(status)      ? "folder"
                   : fs::is_regular_file(status) ? "file"
                   : fs::exists(status)          ? "other"
                                                 : ""};
  })[0];
}

Value has_file(Session& session, const Arguments& given) {
  const std::string kind = kind_of_file(session, given.get("path", to_string));
  const std::string_view name = given.function_name();
  return boolean(name.ends_with("exists") ? !kind.empty()
                                          : kind == (name.ends_with("isdir") ? "folder" : "file"));
}

Value size_of_file(Session& session, const Arguments& given) {
  const std::string path = given.get("path", to_string);
  const Strings size = session.look_at_files("the size of " + path, [&] {
    std::error_code failure;
    const std::uintmax_t bytes = fs::file_size(path, failure);
    if (failure) throw file_error(path, failure.value());
    return Strings{std::to_string(bytes)};
  });
  return integer(whole_text_as<Index>(size[0]).value());
}

Value list_folder(Session& session, const Arguments& given) {
  const std::string path = given.get("path", to_string);
  const Strings names = session.look_at_files("what is in " + path, [&] {
    if (!io::is_folder(path)) throw file_error(path, io::file_exists(path) ? ENOTDIR : ENOENT);
    Strings all = io::names_in_readable_folder(path);
    std::ranges::sort(all, is_naturally_before);
    return all;
  });
  return list_of({names.begin(), names.end()});
}

Value make_new_folder(Session& session, const Arguments& given) {
  const std::string path = output_place(given, "name");
  if (path.empty()) throw file_error("''", ENOENT);
  if (!given.flag("exist_ok") && !kind_of_file(session, path).empty())
    throw file_error(path, EEXIST).hint("add exist_ok=True");
  session.make_folder(path);
  return None{};
}

Value matching_paths(Session& session, const Arguments& given) {
  std::string pattern = given.get("pathname", to_string);
  if (!given.flag("recursive")) {
    const auto are_stars = [](char left, char right) { return left == '*' && right == '*'; };
    pattern.erase(std::unique(pattern.begin(), pattern.end(), are_stars), pattern.end());
  }
  const Strings paths = session.look_at_files(
      "what matches " + pattern, [&] { return io::matching_paths(pattern, session.files()); });
  return list_of({paths.begin(), paths.end()});
}

}  // namespace

std::vector<Builtin> os_functions(Session& session) {
  return {
      {"glob.glob glob.iglob", "pathname, *, recursive=False",
       "The files and folders that match, in natural order. With `recursive`, `**` stands for any "
       "folders.",
       "import glob; save('g1.npy', 1); glob.glob('g?.npy')",
       std::bind_front(matching_paths, std::ref(session))},
      {"os.path.exists os.path.isfile os.path.isdir", "path",
       "Whether there is anything, a file or a folder at a path.", "os.path.isdir('.')",
       std::bind_front(has_file, std::ref(session))},
      {"os.path.getsize", "path", "The bytes in a file.",
       "save('a.bin', ones(2)); os.path.getsize('a.bin')",
       std::bind_front(size_of_file, std::ref(session))},
      {"os.path.expanduser", "path", "With the home folder for a `~` at its start.",
       "os.path.expanduser('a/~')",
       [](const Arguments& given) {
         const std::string path = given.get("path", to_string);
         return path == "~" ? before_last_name(io::with_home_expanded("~/."))
                            : io::with_home_expanded(path);
       }},
      {"os.listdir", "path='.'", "The names in a folder, in natural order.",
       "makedirs('d/e'); os.listdir('d')", std::bind_front(list_folder, std::ref(session))},
      {"os.makedirs", "name, *, exist_ok=False",
       "`makedirs`, but a folder that is there is an error unless `exist_ok`.",
       "os.makedirs('out/b', exist_ok=True); os.path.isdir('out/b')",
       std::bind_front(make_new_folder, std::ref(session))},
  };
}

}  // namespace ndc::cli
