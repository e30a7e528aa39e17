#include <filesystem>

#include "engine/interpreter/values/convert.h"
#include "engine/library/table.h"

// Paths as text. Nothing here looks at a file.

namespace ndc::library {
namespace {

namespace fs = std::filesystem;

std::string path_text(const Arguments& given) { return given.get("path", to_string); }

/// The folder and the last part.
std::pair<std::string, std::string> path_halves(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::string_view without_slash = trimmed_end(folder, "/");
  return {without_slash.empty() ? folder : std::string(without_slash), path.substr(folder.size())};
}

Value stem_and_extension(const Arguments& given) {
  const std::string path = path_text(given);
  const std::size_t dot = path.rfind('.');
  // The dots that begin a name are part of it.
  const bool has_one = dot != path.npos && dot > path.find_first_not_of('.', path.rfind('/') + 1);
  return tuple_of({path.substr(0, has_one ? dot : path.npos), has_one ? path.substr(dot) : ""});
}

std::string normal_path(const fs::path& path) {
  const std::string normal = path.lexically_normal();
  return normal.empty() ? "." : normal.size() > 1 ? std::string(trimmed_end(normal, "/")) : normal;
}

std::string absolute_path(const std::string& path) {
  return normal_path(fs::current_path() / path);
}

}  // namespace

Builtins path_functions() {
  Builtins functions{
      {"basename os.path.basename", "path", "The last part of a path, or of an address.",
       "basename('runs/a.npy')",
       [](const Arguments& given) { return path_halves(path_text(given)).second; }},
      {"dirname os.path.dirname", "path", "The folder in a path, or '' if it has none.",
       "dirname('runs/a.npy')",
       [](const Arguments& given) { return path_halves(path_text(given)).first; }},
      {"os.path.split", "path", "Both of those.", "os.path.split('runs/a.npy')",
       [](const Arguments& given) {
         const auto [folder, name] = path_halves(path_text(given));
         return tuple_of({folder, name});
       }},
      {"os.path.splitext", "path", "The path without its last extension, and that.",
       "os.path.splitext('runs/a.npy')", stem_and_extension},
      {"os.path.join", "path, *parts",
       "With slashes between the parts. An absolute part drops those before it.",
       "os.path.join('runs', 'a.npy')",
       [](const Arguments& given) {
         fs::path path = path_text(given);
         for (const Value& part : given.rest()) path /= to_string(part);
         return path.string();
       }},
      {"os.path.normpath", "path", "Without `.`, `..` and doubled slashes.",
       "os.path.normpath('a//b/../c/')",
       [](const Arguments& given) { return normal_path(path_text(given)); }},
      {"os.path.abspath", "path", "The same, from the root.", "os.path.abspath('/a/../b')",
       [](const Arguments& given) { return absolute_path(path_text(given)); }},
      {"os.path.relpath", "path, start='.'", "The same, from another folder.",
       "os.path.relpath('a/b', 'a/c')",
       [](const Arguments& given) {
         return fs::path(absolute_path(path_text(given)))
             .lexically_relative(absolute_path(given.get("start", to_string)))
             .string();
       }},
      {"os.path.isabs", "path", "Whether it starts at the root.", "os.path.isabs('runs')",
       [](const Arguments& given) { return boolean(path_text(given).starts_with('/')); }},
      {"os.getcwd", "", "The working folder.", "os.path.isabs(os.getcwd())",
       [](const Arguments& /*given*/) { return absolute_path(""); }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
