#pragma once

#include "cli/session/inputs.h"

namespace ndc::cli {

/// What --each does.
struct Runs {
  /// A variable with another file in each run.
  struct Series {
    std::string name;
    std::vector<io::Match> matches;
  };

  std::vector<NamedInput> constants;

  /// At least one, all of one length. A run is known by its file in the first.
  std::vector<Series> series;

  /// One for each run, or none.
  std::vector<io::Address> outputs = {};

  /// Set if several runs save into one file.
  bool is_sequential = false;

  Index count() const { return std::ssize(series.front().matches); }
  const io::Address& address_of(Index run) const { return series.front().matches[run].address; }
};

/// Expands the globs. Throws if their lengths differ, or there is nothing to go through.
Runs plan_runs(const Syntax& program, std::vector<NamedInput> inputs, Session& session);

/// Fills in `{stem}`, `{parent}`, `{member}` and `{index}`. Throws if two runs would save to one
/// address, or one to what another reads.
void plan_outputs(Runs& runs, const std::string& pattern);

}  // namespace ndc::cli
