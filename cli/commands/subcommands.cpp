#include "cli/commands/subcommands.h"

#include "engine/parallel/io_scheduler.h"
#include "io/glob.h"

namespace ndc::cli {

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
  walk(start, and_columns, skips, WalkOrder::natural);
}

bool walk_files(std::span<const std::string> addresses, const io::ReadOptions& options,
                const std::function<void(const Visit&, const std::string&)>& visit) {
  bool all_opened = true;
  std::vector<io::Match> matches;
  for (const std::string& text : addresses) {
    try {
      for (io::Match& match : io::expand_input(text, io::Files(parallel::parallel_io()), options)
                                  .value_or(std::vector<io::Match>{{io::Address::parse(text)}}))
        matches.push_back(std::move(match));
    } catch (const Error& error) {
      matches.push_back({{text, ""}, error});
    }
  }
  for (const io::Match& match : matches) {
    const io::Address& address = match.address;
    std::optional<Member> start;
    try {
      if (match.failure) throw Error(*match.failure);
      start = io::Files(parallel::parallel_io()).load(address, options);
    } catch (const Error& error) {
      report_failure(error);
      all_opened = false;
      continue;
    }
    const std::string file =
        address.is_standard_stream() ? "standard input" : without_secrets(address.path);
    walk_with_columns(*start, [&](const Visit& found) {
      const std::string inside =
          found.address.substr(std::min(file.size() + 1, found.address.size()));
      visit(found, inside.empty()       ? file
                   : matches.size() > 1 ? formatted("{}:{}", file, inside)
                                        : inside);
    });
  }
  return all_opened;
}

}  // namespace ndc::cli
