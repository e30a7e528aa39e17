#include "cli/commands/completion.h"

#include <algorithm>
#include <filesystem>

#include "cli/option_table.h"
#include "cli/session/help.h"
#include "engine/parallel/io_scheduler.h"
#include "io/store/paths.h"
#include "parser/tokens.h"

namespace ndc::cli {
namespace {

Strings members_after(const std::string& file, const std::string& start) {
  const Member root =
      io::Files(parallel::parallel_io()).load({io::with_home_expanded(file), ""}, {});
  const auto* top = std::get_if<GroupPtr>(&root);
  if (top == nullptr) return {};
  // In a flat container the names hold the slashes.
  const bool is_flat = joined((*top)->names()).find('/') != std::string::npos;
  const std::string folder = is_flat ? "" : before_last_name(start);
  const Member parent = member_at(root, folder);
  const auto* group = std::get_if<GroupPtr>(&parent);
  const bool is_rooted = start.empty() && (*top)->address().ends_with('/');
  Strings names =
      completions_of(start.substr(folder.size()), group != nullptr ? (*group)->names() : Strings());
  for (std::string& name : names) {
    // Opening very many would keep the user waiting.
    try {
      if (names.size() <= 1000 && plain_group_in(member_at(parent, name))) name += '/';
    } catch (const Error&) {
      // It is still a name, which info can explain.
    }
    name = formatted("{}:{}{}", file, is_rooted ? "/" : folder, name);
  }
  return names;
}

Strings help_words() {
  Strings words = help_topics();
  for (const std::string& name : Session({}, {}).variables().visible_names()) {
    words.push_back(name);
    // Help also finds a method, or a module's function, by the last part of its name.
    words.emplace_back(unqualified_name(name));
  }
  return words;
}

/// What may follow the option, or nothing if that is an address or another argument.
std::optional<Strings> choices_for(const std::string& option) {
  if (option == "help") return help_words();
  const Option* const found = find_option(option);
  if (found == nullptr || found->value.choices == nullptr) return std::nullopt;
  return found->value.choices();
}

}  // namespace

Strings completions_of(std::string_view start, Strings candidates) {
  std::erase_if(candidates, [&](const std::string& text) {
    return !text.starts_with(start) || one_line(text) != text;
  });
  std::sort(candidates.begin(), candidates.end(), is_naturally_before);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
  return candidates;
}

Strings complete_address(const std::string& start) {
  std::error_code ignored;
  for (std::size_t colon = start.find(':'); colon != start.npos;
       colon = start.find(':', colon + 1)) {
    const std::string file = start.substr(0, colon);
    if (const std::string path = io::with_home_expanded(file);
        !io::is_input(path) || std::filesystem::is_other(path, ignored))
      continue;
    try {
      return members_after(file, start.substr(colon + 1));
    } catch (const Error&) {
      return {};
    }
  }
  const std::string folder = before_last_name(start);
  Strings paths = completions_of(start.substr(folder.size()),
                                 io::names_in_folder(io::with_home_expanded(folder)));
  if (folder == start)
    std::erase_if(paths, [](const std::string& name) { return name.starts_with('.'); });
  for (std::string& path : paths) {
    path.insert(0, folder);
    if (io::is_folder(io::with_home_expanded(path))) path += '/';
  }
  return paths;
}

Strings complete_argument(const std::string& previous, const std::string& start) {
  if (std::optional<Strings> choices = choices_for(previous))
    return completions_of(start, std::move(*choices));
  const std::size_t equals = start.find('=');
  if (start.starts_with("--") && equals != start.npos) {
    Strings values = complete_argument(start.substr(0, equals), start.substr(equals + 1));
    for (std::string& value : values) value.insert(0, start, 0, equals + 1);
    return values;
  }
  if (start.starts_with('-')) return completions_of(start, option_names());
  const std::string name = equals != start.npos && is_variable_name(start.substr(0, equals))
                               ? start.substr(0, equals + 1)
                               : "";
  Strings words = complete_address(start.substr(name.size()));
  if (words.size() == 1) {
    // A Zarr store is a folder, but is completed as a file with members.
    const std::string file(trimmed_end(words[0], "/"));
    const io::Format* format = io::format_by_extension(file);
    // With two to choose from, the shell adds no space, and a member can follow.
    if (format != nullptr && format->is_container() && io::is_input(io::with_home_expanded(file)))
      words = {file, file + ":"};
  }
  for (std::string& word : words) word.insert(0, name);
  if (std::filesystem::path(previous).filename() == "ndc") {
    for (const std::string& command : completions_of(start, {"info", "stats", "diff", "help"}))
      words.push_back(command);
  }
  return words;
}

}  // namespace ndc::cli
