#include <array>

#include "cli/commands/json_report.h"
#include "cli/commands/subcommands.h"
#include "cli/output/grid_text.h"
#include "cli/output/printer.h"
#include "cli/output/streams.h"
#include "engine/algorithms/summary.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/calls/array_kind.h"

namespace ndc::cli {
namespace {

struct Figure {
  const char* name;
  std::optional<Number> value = {};
  DType dtype = DType::int64;
};

algorithms::Summary summary_of(const SourcePtr& array) {
  const SourcePtr stored = exec::computed_source(stored_values_of(value_of(array)));
  return algorithms::summarize(stored, array->type().size() - stored->type().size());
}

/// Text has only a count.
std::array<Figure, 7> figures_of(const Member& member) {
  const auto* array = std::get_if<SourcePtr>(&member);
  const algorithms::Summary summary = array != nullptr ? summary_of(*array) : algorithms::Summary();
  const DType dtype = array != nullptr ? (*array)->type().dtype : DType::int64;
  const auto count = [&](Index number) {
    return array != nullptr ? std::optional<Number>(Int128{number}) : std::nullopt;
  };
  return {{{"count", Int128{element_count(shape_of(member))}},
           {"min", summary.least, dtype},
           {"max", summary.greatest, dtype},
           {"mean", summary.mean, is_complex(dtype) ? DType::complex128 : DType::float64},
           {"std", summary.deviation, DType::float64},
           {"nan", count(summary.nans)},
           {"inf", count(summary.infinities)}}};
}

}  // namespace

int run_stats(std::span<const std::string> addresses, const CommandLine& line) {
  const PrintOptions& printing = line.session.printing;
  const NumberStyle style = printing.format == PrintFormat::pretty
                                ? pretty_style(printing)
                                : NumberStyle{printing.precision};
  std::vector<io::Row> rows;
  std::vector<Json> objects;
  bool has_failed = false;
  const auto add = [&](const Member& member, const std::string& label) {
    io::Row titles{{"path"}, {"dtype"}, {"shape"}};
    io::Row row{{label}, {kind_name(member)}, {formatted("{}", shape_of(member))}};
    Json object{{"path", label}, {"dtype", kind_name(member)}, {"shape", shape_of(member)}};
    for (const auto& [name, value, dtype] : figures_of(member)) {
      titles.push_back({name});
      row.push_back({value ? number_text(*value, dtype, style) : "", true});
      object[name] = value ? verbatim_json(json_number(*value, dtype, printing.precision)) : Json();
    }
    if (rows.empty()) rows.push_back(std::move(titles));
    rows.push_back(std::move(row));
    objects.push_back(std::move(object));
  };
  const bool all_opened = walk_files(
      addresses, line.session.reading, [&](const Visit& visit, const std::string& label) {
        try {
          if (visit.failure && !visit.is_cycle()) throw Error(*visit.failure);
          if (visit.member && !std::holds_alternative<GroupPtr>(*visit.member))
            add(*visit.member, label);
        } catch (const Error& error) {
          report_failure(error);
          objects.push_back({{"path", label}, {"error", error.what()}});
          has_failed = true;
        }
      });
  if (objects.empty() && all_opened)
    advise(Error("there is no array in {}", joined({addresses.begin(), addresses.end()})));
  write_standard_output(printing.format == PrintFormat::json ? report_lines(objects) + "\n"
                                                             : grid_text(rows, printing.format));
  return all_opened && !has_failed ? 0 : error_status;
}

}  // namespace ndc::cli
