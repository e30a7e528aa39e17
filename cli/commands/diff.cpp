#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "cli/commands/json_report.h"
#include "cli/commands/meaning.h"
#include "cli/commands/mismatch.h"
#include "cli/commands/subcommands.h"
#include "cli/output/grid_text.h"
#include "cli/output/streams.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/elementwise.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/groups.h"
#include "engine/parallel/io_scheduler.h"
#include "engine/storage/groups/structure.h"
#include "engine/types/time_text.h"
#include "io/files.h"

namespace ndc::cli {
namespace {

/// A pattern matches a path, with or without its first slash, and one without a slash any name.
bool is_excluded(const std::string& path, const std::vector<std::string>& patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](const std::string& pattern) {
    const auto matches = [&](const std::string& text) {
      return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    };
    return matches(path) || matches("/" + path) || matches(last_name(path));
  });
}

/// Beside a plain array, a container stands for its only array and a table for its rows and
/// columns.
Member as_counterpart(const Member& own, const Member& other) {
  if (plain_group_in(other)) return own;
  Member result = own;
  if (const GroupPtr group = plain_group_in(own)) {
    const std::optional<Member> only = find_only_array(group);
    if (!only && !table_in(other))
      only_array(group);  // Throws if there are several to choose from.
    if (only && (table_in(*only) || !table_in(other))) result = *only;
  }
  const GroupPtr table = table_in(result);
  return table && numbers_in(other) ? to_member(table_as_array(table)) : result;
}

/// What has no members of its own, by path: arrays, text, empty groups, and what cannot be read.
std::map<std::string, Visit> leaves_of(const Member& start,
                                       const std::vector<std::string>& excluded) {
  std::map<std::string, Visit> leaves;
  walk_with_columns(
      start,
      [&](const Visit& visit) {
        const auto* group = visit.member ? std::get_if<GroupPtr>(&*visit.member) : nullptr;
        if (group != nullptr && (visit.path.empty() || !(*group)->names().empty())) return;
        if (!leaves.emplace(visit.path, visit).second)
          throw Error("two members have the address {}", visit.address);
      },
      [&](const std::string& path) { return is_excluded(path, excluded); });
  return leaves;
}

bool holds_numbers(const Member& member) {
  return numbers_in(member) && is_number(numbers_in(member)->type().dtype);
}

class Comparison {
 public:
  Comparison(std::span<const std::string> addresses, const CommandLine& line)
      : addresses_(addresses), line_(line) {}

  void run() {
    std::array<Member, 2> given{
        io::Files(parallel::parallel_io())
            .load(io::Address::parse(addresses_[0]), line_.session.reading),
        io::Files(parallel::parallel_io())
            .load(io::Address::parse(addresses_[1]), line_.session.reading)};
    for (Member& side : given) {
      if (const Metadata metadata = metadata_of(side); metadata.is_first_part)
        side = metadata.parts;
    }
    std::map<std::string, std::array<std::optional<Visit>, 2>, decltype(&is_naturally_before)>
        pairs(is_naturally_before);
    for (std::size_t side = 0; side < 2; ++side) {
      // A flat container could not hold an empty group of this side.
      const GroupPtr other = plain_group_in(given[1 - side]);
      const bool skips_groups = other && other->is_flat_container();
      for (const auto& [path, leaf] :
           leaves_of(as_counterpart(given[side], given[1 - side]), line_.diff.excluded)) {
        if (!leaf.member || !plain_group_in(*leaf.member) || !skips_groups)
          pairs[path][side] = leaf;
      }
    }
    for (const auto& [path, sides] : pairs) {
      if (sides[0] && sides[1]) leaves_.insert({sides[0]->address, sides[1]->address});
    }
    if (line_.diff.compares_attributes) compare_attributes_of_groups(given[0], given[1]);
    for (const auto& [path, sides] : pairs) compare_leaves(path, sides);
    if (compared_ == 0 && objects_.empty() && errors_.empty())
      add("", "nothing", "there is nothing to compare");
  }

  int status() const {
    return !errors_.empty() ? error_status : !objects_.empty() ? difference_status : 0;
  }

  std::string report() const {
    const PrintFormat format = line_.session.printing.format;
    if (format == PrintFormat::json) {
      const Json report{{"equal", status() == 0},
                        {"compared", compared_},
                        {"differences", verbatim_json(report_lines(objects_))},
                        {"errors", verbatim_json(report_lines(errors_))}};
      return report_text(report) + "\n";
    }
    std::string text =
        format == PrintFormat::csv ? grid_text({{{"path"}, {"difference"}}}, format) : "";
    for (const io::Row& row : rows_) {
      text += format == PrintFormat::csv
                  ? grid_text({row}, format)
                  : one_line(row[0].text + (row[0].text.empty() ? "" : ": ") + row[1].text) + "\n";
    }
    return text;
  }

 private:
  void add(const std::string& path, const char* kind, const std::string& message,
           const Json& details = Json::object()) {
    rows_.push_back({{path}, {message}});
    Json object{{"path", path}, {"kind", kind}, {"message", message}};
    object.update(details);
    objects_.push_back(std::move(object));
  }

  void add_all(const std::string& path, const std::vector<MeaningDifference>& differences) {
    for (const MeaningDifference& difference : differences) {
      if (line_.diff.compares_attributes && difference.kind == std::string_view("attribute") &&
          is_excluded(join_member_paths(path, difference.name), line_.diff.excluded))
        continue;
      add(path, difference.kind, difference.message, {{"name", difference.name}});
    }
  }

  /// For coordinates that are members in their own right, or are left out, or are within the
  /// tolerance.
  bool need_no_report(const Member& first, const Member& second) const {
    if ((leaves_.contains(address_of(first)) && leaves_.contains(address_of(second))) ||
        is_excluded(last_name(address_of(first)), line_.diff.excluded))
      return true;
    return holds_numbers(first) && holds_numbers(second) &&
           attribute_differences(first, second, false).empty() &&
           mismatch_between(std::get<SourcePtr>(first), std::get<SourcePtr>(second),
                            line_.diff.tolerance)
                   .count == 0;
  }

  void compare_attributes_of_groups(const Member& first, const Member& second) {
    walk_with_columns(
        first,
        [&](const Visit& visit) {
          if (!visit.member || !std::holds_alternative<GroupPtr>(*visit.member)) return;
          const std::optional<Member> other = find_member_at(second, visit.path);
          if (other && std::holds_alternative<GroupPtr>(*other))
            add_all(visit.path, attribute_differences(*visit.member, *other, true));
        },
        [&](const std::string& path) { return is_excluded(path, line_.diff.excluded); });
  }

  void fail(const std::string& path, const Error& error) {
    report_failure(error);
    errors_.push_back({{"path", path}, {"error", error.what()}});
  }

  void compare_leaves(const std::string& path, const std::array<std::optional<Visit>, 2>& sides) {
    bool is_readable = true;
    for (const std::optional<Visit>& side : sides) {
      if (!side || !side->failure || side->is_cycle()) continue;
      fail(path, *side->failure);
      is_readable = false;
    }
    if (!is_readable && path.empty()) return;
    if (!sides[0] || !sides[1]) {
      const std::string holder = without_secrets(addresses_[sides[0] ? 0 : 1]);
      return add(
          path, "missing",
          path.empty() ? holder + " is one array, and the other side is not" : "only in " + holder,
          {{"only_in", holder}});
    }
    if (!is_readable || (sides[0]->is_cycle() && sides[1]->is_cycle())) return;
    if (sides[0]->is_cycle() || sides[1]->is_cycle())
      return add(path, "dtype", "only one is a link to a group that holds it");
    try {
      compare_members(path, *sides[0]->member, *sides[1]->member);
    } catch (const Error& error) {
      fail(path, error);
    }
  }

  void compare_members(const std::string& path, const Member& first, const Member& second) {
    const bool are_numbers = holds_numbers(first) && holds_numbers(second);
    const bool are_alike = are_numbers || (numbers_in(first) && numbers_in(second) &&
                                           numbers_in(first)->type().dtype.id() ==
                                               numbers_in(second)->type().dtype.id());
    const bool is_raw = line_.session.reading.raw;
    const bool as_stored = kind_name(first) == kind_name(second);
    const auto name_of = as_stored ? stored_kind_name : kind_name;
    if (name_of(first) != name_of(second) && !(are_alike && line_.diff.ignores_dtype)) {
      add(path, "dtype",
          formatted("the {}dtypes differ: {} and {}", as_stored ? "stored " : "", name_of(first),
                    name_of(second)),
          {{"first", name_of(first)}, {"second", name_of(second)}});
    }
    if (!std::holds_alternative<GroupPtr>(first) && (!is_raw || line_.diff.compares_attributes))
      add_all(path, attribute_differences(first, second, line_.diff.compares_attributes));
    if (!are_alike && !(text_in(first) && text_in(second))) return;
    ++compared_;
    if (shape_of(first) != shape_of(second)) {
      return add(path, "shape",
                 formatted("the shapes differ: {} and {}", shape_of(first), shape_of(second)),
                 {{"first", shape_of(first)}, {"second", shape_of(second)}});
    }
    if (are_alike)
      return compare_numbers(path, std::get<SourcePtr>(first), std::get<SourcePtr>(second));
    compare_text(path, *text_in(first), *text_in(second));
  }

  void compare_numbers(const std::string& path, const SourcePtr& first, const SourcePtr& second) {
    const std::array names{dimension_names_in(first->structure()),
                           dimension_names_in(second->structure())};
    if (!names[0].empty() && !names[1].empty() && names[0] != names[1])
      warn(Error("{} has dimensions ({}) and {} has ({}); they are compared by position",
                 first->describe(), joined(names[0]), second->describe(), joined(names[1])));
    add_all(path,
            coordinate_differences(*first, *second, [&](const Member& one, const Member& other) {
              return need_no_report(one, other);
            }));
    if (is_time(first->type().dtype)) return compare_times(path, first, second);
    const algorithms::Mismatch found = mismatch_between(first, second, line_.diff.tolerance);
    if (found.count == 0) return;
    const ArrayType& type = first->type();
    const DType other = second->type().dtype;
    const double relative = relative_error(first, second);
    const std::string sizes =
        std::isfinite(found.distance)
            ? formatted(", off by {:.3g}; relative error {:.3g}", found.distance, relative)
            : formatted("; where both are finite, relative error {:.3g}", relative);
    add(path, "values",
        formatted("{}; the worst is at {}: {} and {}{}", share(found.count, type.size()),
                  found.position, number_text(found.reference, type.dtype),
                  number_text(found.other, other), sizes),
        {{"count", found.count},
         {"size", type.size()},
         {"index", found.position},
         {"first", verbatim_json(json_number(found.reference, type.dtype, {}))},
         {"second", verbatim_json(json_number(found.other, other, {}))},
         {"relative_error", verbatim_json(json_number(relative, DType::float64, {}))}});
  }

  /// They are compared exactly, in the unit that they share.
  void compare_times(const std::string& path, const SourcePtr& first, const SourcePtr& second) {
    const DType dtype = promote(first->type().dtype, second->type().dtype);
    const auto steps = [&](const SourcePtr& times) {
      return exec::readable_source(steps_in(cast(make_leaf(times), dtype)));
    };
    const algorithms::Mismatch found = algorithms::compare(steps(first), steps(second), {});
    if (found.count == 0) return;
    const auto spelt = [&](const Number& number) {
      return time_text(static_cast<std::int64_t>(integer_value(number)), dtype);
    };
    add(path, "values",
        formatted("{}; the worst is at {}: {} and {}", share(found.count, first->type().size()),
                  found.position, spelt(found.reference), spelt(found.other)),
        {{"count", found.count},
         {"size", first->type().size()},
         {"index", found.position},
         {"first", spelt(found.reference)},
         {"second", spelt(found.other)}});
  }

  void compare_text(const std::string& path, const Source& first, const Source& second) {
    Index count = 0;
    Shape position;
    NullableStrings strings;
    for_each_batch_range(first, [&](Index start, Index length) {
      const NullableStrings ours = read_nullable_strings(first, start, length);
      const NullableStrings theirs = read_nullable_strings(second, start, length);
      if (ours == theirs) return;
      // An empty cell of a CSV file equals both the empty string and a missing one.
      const NullableStrings our_gaps = read_strings_or_gaps(first, start, length);
      const NullableStrings their_gaps = read_strings_or_gaps(second, start, length);
      for (std::size_t index = 0; index < ours.size(); ++index) {
        if (ours[index] == theirs[index] || our_gaps[index] == their_gaps[index] || count++ > 0)
          continue;
        position = position_in(whole_region(first.type().shape), start + static_cast<Index>(index));
        strings = {ours[index], theirs[index]};
      }
    });
    if (count == 0) return;
    const auto spelt = [](const auto& text) { return text ? quoted_text(*text) : "missing"; };
    const auto as_json = [](const auto& text) { return text ? Json(*text) : Json(); };
    add(path, "values",
        formatted("{}; the first is at {}: {} and {}", share(count, first.type().size()), position,
                  spelt(strings[0]), spelt(strings[1])),
        {{"count", count},
         {"size", first.type().size()},
         {"index", position},
         {"first", as_json(strings[0])},
         {"second", as_json(strings[1])}});
  }

  static std::string share(Index count, Index size) {
    return formatted("{} of {} {}", count, counted(size, "element"),
                     count == 1 ? "differs" : "differ");
  }

  std::span<const std::string> addresses_;
  const CommandLine& line_;
  std::set<std::string> leaves_;  ///< The addresses of those that both sides have.
  Index compared_ = 0;
  std::vector<io::Row> rows_;
  std::vector<Json> objects_;
  std::vector<Json> errors_;
};

}  // namespace

int run_diff(std::span<const std::string> addresses, const CommandLine& line) {
  if (addresses.size() != 2) {
    throw Error("diff compares two addresses, but got {}", addresses.size())
        .hint("as in: ndc diff ref.h5 new.h5 --rtol 1e-6");
  }
  Comparison comparison(addresses, line);
  comparison.run();
  try {
    write_standard_output(comparison.report());
  } catch (const ClosedPipe&) {
    // The exit status is still right, though nobody read the report.
  }
  return comparison.status();
}

}  // namespace ndc::cli
