#include "cli/commands/json_report.h"
#include "cli/commands/subcommands.h"
#include "cli/output/dataset_summary.h"
#include "cli/output/grid_text.h"
#include "cli/output/streams.h"
#include "engine/interpreter/values/groups.h"

namespace ndc::cli {
namespace {

/// What can be said about one name in a file.
struct Description {
  std::string label;
  std::string kind = {};  ///< Empty if it cannot be opened.
  std::optional<Shape> shape = {};
  Metadata metadata = {};

  Description(const Visit& visit, std::string its_label) : label(std::move(its_label)) {
    try {
      if (visit.is_dead_end()) kind = "link";
      if (visit.failure) throw Error(*visit.failure);
      kind = kind_name(*visit.member);
      if (!plain_group_in(*visit.member)) shape = shape_of(*visit.member);
      metadata = metadata_of(*visit.member);
    } catch (const Error& error) {
      metadata.problem = error.what();
    }
  }

  std::string storage() const {
    std::vector<std::string> facts;
    if (!metadata.dimension_names.empty())
      facts.push_back("dimensions (" + joined(metadata.dimension_names) + ")");
    if (!metadata.chunks.empty()) facts.push_back(formatted("chunks {}", metadata.chunks));
    if (!metadata.filters.empty()) facts.push_back(joined(metadata.filters, " + "));
    if (!metadata.stored_as.empty()) facts.push_back("stored as " + metadata.stored_as);
    if (metadata.has_no_shape) facts.emplace_back("null dataspace");
    if (!metadata.problem.empty()) facts.push_back(metadata.problem);
    return joined(facts, "; ");
  }

  io::Row row() const {
    return {{label},
            {kind.empty() ? "unreadable" : kind},
            {shape ? formatted("{}", *shape) : ""},
            {storage()}};
  }

  /// Calls `visit(name, spelling)` for each attribute. `spell_failure` spells one that cannot be
  /// read.
  void for_each_attribute(
      const std::function<std::string(const Value&)>& spell,
      const std::function<std::string(const Error&)>& spell_failure,
      const std::function<void(const std::string&, const std::string&)>& visit) const {
    if (!metadata.attributes) return;
    for (const auto& [name, open] : entries_of(metadata.attributes)) {
      std::string text;
      try {
        text = spell(open());
      } catch (const Error& error) {
        text = spell_failure(error);
      }
      visit(name, text);
    }
  }

  std::string first_line() const {
    std::vector<std::string> parts;
    for (const io::Cell& cell : row()) {
      if (!cell.text.empty()) parts.push_back(one_line(cell.text));
    }
    return joined(parts, "  ") + "\n";
  }

  std::string lines() const {
    constexpr Index longest_value = 200;
    std::string text = first_line();
    for_each_attribute([](const Value& value) { return value_text(value, {.quote = true}); },
                       [](const Error& error) { return formatted("<{}>", error.what()); },
                       [&](const std::string& name, const std::string& value) {
                         text += formatted("    {} = {}\n", one_line(name),
                                           shortened_line(value, longest_value));
                       });
    return text;
  }

  Json json() const {
    Json object{{"path", label}};
    if (!kind.empty()) object["dtype"] = kind;
    if (shape) object["shape"] = *shape;
    if (!metadata.chunks.empty()) object["chunks"] = metadata.chunks;
    if (!metadata.filters.empty()) object["filters"] = metadata.filters;
    if (!metadata.dimension_names.empty()) object["dimensions"] = metadata.dimension_names;
    if (!metadata.stored_as.empty()) object["stored_as"] = metadata.stored_as;
    if (!metadata.problem.empty()) object["error"] = metadata.problem;
    Json& attributes = object["attributes"] = Json::object();
    for_each_attribute([](const Value& value) { return json_text(value, {}); },
                       [](const Error& error) {
                         return report_text({{"error", error.what()}});
                       },
                       [&](const std::string& name, const std::string& text) {
                         attributes[name] = verbatim_json(text);
                       });
    return object;
  }
};

/// A line for each member, but a summary for the arrays of each dataset. Only what was asked for by
/// name shows attributes.
class ShortForm {
 public:
  std::string text_for(const Visit& visit, const std::string& label) {
    if (visit.path.empty()) summarised_.clear();
    if (summarised_.contains(visit.path)) return "";
    const Description description(visit, label);
    const GroupPtr group = visit.member ? plain_group_in(*visit.member) : nullptr;
    if (const std::optional<Dataset> dataset = group ? dataset_in(group) : std::nullopt) {
      for (const Variable& variable : dataset->variables)
        summarised_.insert(join_member_paths(visit.path, variable.name));
      return (label == "/" ? "" : description.first_line()) + dataset_summary(*dataset);
    }
    return description.first_line() +
           (visit.path.empty() ? attributes_summary(description.metadata) : "");
  }

 private:
  /// Without the groups and tables inside, and what cannot be opened.
  static std::optional<Dataset> dataset_in(const GroupPtr& group) {
    if (!is_dataset(group)) return std::nullopt;
    NamedValues arrays;
    for (const std::string& name : group->names()) {
      try {
        const Value member = exact_value_of(member_at(group, name));
        if (member.is<NodePtr>() && (!member.kind() || kind_as<Named>(member) != nullptr))
          arrays.emplace_back(name, member);
      } catch (const Error&) {
        continue;  // Its own line says why.
      }
    }
    try {
      return Dataset::of_arrays(arrays, group->metadata());
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::set<std::string> summarised_;
};

}  // namespace

int run_info(std::span<const std::string> addresses, const CommandLine& line) {
  const PrintFormat format = line.session.printing.format;
  std::vector<Json> objects;
  ShortForm short_form;
  if (format == PrintFormat::csv)
    write_standard_output(grid_text({{{"path"}, {"dtype"}, {"shape"}, {"storage"}}}, format));
  const bool all_opened = walk_files(
      addresses, line.session.reading, [&](const Visit& visit, const std::string& label) {
        if (!line.is_verbose && format < PrintFormat::csv)
          return write_standard_output(short_form.text_for(visit, label));
        const Description description(visit, label);
        if (format == PrintFormat::json) return objects.push_back(description.json());
        write_standard_output(format == PrintFormat::csv ? grid_text({description.row()}, format)
                                                         : description.lines());
      });
  if (format == PrintFormat::json) write_standard_output(report_lines(objects) + "\n");
  return all_opened ? 0 : error_status;
}

}  // namespace ndc::cli
