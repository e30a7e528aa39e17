#pragma once

#include "cli/command_line.h"
#include "cli/output/diagnostics.h"
#include "engine/storage/groups/walk.h"

namespace ndc::cli {

inline constexpr int difference_status = 1;

/// Each takes addresses, writes to the standard streams, and returns the exit status.
int run_info(std::span<const std::string> addresses, const CommandLine& line);
int run_stats(std::span<const std::string> addresses, const CommandLine& line);
int run_diff(std::span<const std::string> addresses, const CommandLine& line);

/// As walk(), but it also visits the columns of each table, after the table.
void walk_with_columns(const Member& start, const std::function<void(const Visit&)>& visit,
                       const std::function<bool(const std::string&)>& skips = {});

/// Walks each address in turn. `label` is how to call what is visited: its path in the file, or its
/// whole address if there are several. A file that cannot be opened is reported, and gives false.
bool walk_files(std::span<const std::string> addresses, const io::ReadOptions& options,
                const std::function<void(const Visit&, const std::string& label)>& visit);

}  // namespace ndc::cli
