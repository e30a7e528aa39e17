#include <array>

#include "cli/commands/json_report.h"
#include "cli/commands/subcommands.h"
#include "cli/output/grid_text.h"
#include "cli/output/printer.h"
#include "cli/output/streams.h"
#include "engine/algorithms/summary.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/text/value_text.h"
#include "engine/types/time_text.h"

namespace ndc::cli {
namespace {

struct Figure {
  const char* name;
  std::optional<Number> value = {};
  DType dtype = DType::int64;

  bool is_count() const { return is_among(name, "count nan inf"); }
};

algorithms::Summary summary_of(const SourcePtr& array) {
  const SourcePtr stored = exec::computed_source(stored_values_of(value_of(array)));
  return algorithms::summarize(stored, array->type().size() - stored->type().size());
}

/// The earliest and the latest time, and the number of NaTs.
algorithms::Summary summary_of_times(const SourcePtr& times) {
  const NodePtr all = make_leaf(times);
  algorithms::Summary summary;
  summary.nans = static_cast<Index>(integer_value(exec::read_number(reduce_sum(is_nan(all), {}))));
  if (summary.nans == all->size()) return summary;
  summary.least = exec::read_number(steps_in(reduce_regrouped(ufunc_named("fmin"), all, {})));
  summary.greatest = exec::read_number(steps_in(reduce_regrouped(ufunc_named("fmax"), all, {})));
  return summary;
}

/// Text has only a count.
std::array<Figure, 7> figures_of(const SourcePtr& array) {
  const DType dtype = array->type().dtype;
  const algorithms::Summary summary = is_number(dtype) ? summary_of(array)
                                      : is_time(dtype) ? summary_of_times(array)
                                                       : algorithms::Summary();
  const auto count = [&](Index number) {
    return is_text(dtype) ? std::nullopt : std::optional<Number>(Int128{number});
  };
  return {{{"count", Int128{array->type().size()}},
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
  std::array<std::optional<Int128>, 7> totals{};  // Only the counts have one.
  const auto add = [&](const Member& member, const std::string& label) {
    io::Row titles{{"path"}, {"dtype"}, {"shape"}};
    io::Row row{{label}, {kind_name(member)}, {formatted("{}", shape_of(member))}};
    Json object{{"path", label}, {"dtype", kind_name(member)}, {"shape", shape_of(member)}};
    auto* total = totals.begin();
    for (const Figure& figure : figures_of(std::get<SourcePtr>(member))) {
      const auto& [name, value, dtype] = figure;
      titles.push_back({name});
      if (figure.is_count()) *total = total->value_or(0) + (value ? integer_value(*value) : 0);
      ++total;
      if (value && is_time(dtype)) {
        object[name] =
            row.emplace_back(io::Cell{time_text(static_cast<Index>(integer_value(*value)), dtype)})
                .text;
        continue;
      }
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
  // A program that reads CSV or JSON would take the totals for one more array.
  if (rows.size() > 2 && printing.format != PrintFormat::csv) {
    io::Row row{{"total"}, {""}, {counted(std::ssize(rows) - 1, "array")}};
    for (const std::optional<Int128>& total : totals)
      row.push_back({total ? integer_text(*total) : "", true});
    rows.push_back(std::move(row));
  }
  write_standard_output(printing.format == PrintFormat::json ? report_lines(objects) + "\n"
                                                             : grid_text(rows, printing.format));
  return all_opened && !has_failed ? 0 : error_status;
}

}  // namespace ndc::cli
