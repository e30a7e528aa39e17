#include "cli/subcommands/subcommands.h"

#include "io/files.h"

namespace ndc {

void walk_with_columns(const Member& start, const std::function<void(const Visit&)>& visit,
                       const std::function<bool(const std::string&)>& skips) {
  const std::function<void(const Visit&)> and_columns = [&](const Visit& found) {
    visit(found);
    const GroupPtr table = found.member ? table_in(*found.member) : nullptr;
    if (!table) return;
    for (const std::string& name : table->names()) {
      Visit column{join_member_paths(found.path, name), table->address_of(name), name,
                   found.depth + 1};
      if (skips && skips(column.path)) continue;
      try {
        column.member = member_at(table, name);
      } catch (const Error& error) {
        column.failure = error;
      }
      and_columns(column);
    }
  };
  walk(start, and_columns, skips);
}

bool walk_files(std::span<const std::string> addresses, const ReadOptions& options,
                const std::function<void(const Visit&, const std::string&)>& visit) {
  bool all_opened = true;
  for (const std::string& text : addresses) {
    const Address address = Address::parse(text);
    std::optional<Member> start;
    try {
      start = Files().load(address, options);
    } catch (const Error& error) {
      report_failure(error);
      all_opened = false;
      continue;
    }
    const std::string file = address.is_standard_stream() ? "standard input" : address.path;
    walk_with_columns(*start, [&](const Visit& found) {
      const std::string inside =
          found.address.substr(std::min(file.size() + 1, found.address.size()));
      visit(found, inside.empty()         ? file
                   : addresses.size() > 1 ? formatted("{}:{}", file, inside)
                                          : inside);
    });
  }
  return all_opened;
}

}  // namespace ndc
