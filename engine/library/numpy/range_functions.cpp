#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/library/numpy/time_functions.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value arange_function(const Arguments& given) {
  if (NodePtr times = arange_of_times(given)) return times;
  auto start = given.optional("start", to_number);
  auto stop = given.optional("stop", to_number);
  if (!stop) stop = std::exchange(start, std::nullopt);
  if (!stop) throw Error("arange needs the argument 'stop'");
  return arange(start.value_or(Int128{0}), *stop,
                given.optional("step", to_number).value_or(Int128{1}), given.dtype());
}

/// `start` and `stop` in the inexact dtype that they share with `other`.
std::vector<NodePtr> ends_of(const Arguments& given, const Value& other) {
  const DType dtype = common_dtype({given["start"], given["stop"], other, Number(1.0)});
  return {given.array("start", dtype), given.array("stop", dtype)};
}

NodePtr spaced(const Arguments& given, const NodePtr& start, const NodePtr& stop) {
  return spaced_evenly(start, stop, given.count("num"), given.flag("endpoint"));
}

NodePtr finished(const Arguments& given, const NodePtr& values) {
  return cast(move_axis(values, 0, given.axis(values)), given.dtype().value_or(values->dtype()));
}

Value linspace(const Arguments& given) {
  const std::vector<NodePtr> ends = ends_of(given, Number(1.0));
  NodePtr values = spaced(given, ends[0], ends[1]);
  values = finished(
      given, is_integer(given.dtype().value_or(DType::float64)) ? each("floor", values) : values);
  if (!given.flag("retstep")) return values;
  const Index steps = given.count("num") - (given.flag("endpoint") ? 1 : 0);
  return tuple_of({values, steps > 0 ? Value((ends[1] - ends[0]) / steps) : Number(not_a_number)});
}

Value logspace(const Arguments& given) {
  const std::vector<NodePtr> ends = ends_of(given, Number(1.0));
  const NodePtr start = with_ndim(ends[0], given.array("base")->ndim());
  return finished(given, each("power", given.operand("base"), spaced(given, start, ends[1])));
}

Value geomspace(const Arguments& given) {
  const std::vector<NodePtr> ends = ends_of(given, given.dtype().value_or(DType::float64));
  if (exec::holds_anywhere(equal(ends[0], 0) | equal(ends[1], 0)))
    throw Error("a geometric sequence cannot include zero");
  const NodePtr sign = each("sign", ends[0]);
  NodePtr values =
      sign * each("power", 10.0,
                  spaced(given, each("log10", ends[0] / sign), each("log10", ends[1] / sign)));
  const NodePtr positions = counting_along(0, values->shape());
  if (given.flag("endpoint"))
    values = where(equal(positions, values->length(0) - 1), ends[1], values);
  return finished(given, where(equal(positions, 0), ends[0], values));
}

}  // namespace

Builtins range_functions() {
  return {
      {"arange", "start=None, stop=None, step=None, dtype=None",
       "Values from start up to stop, or from 0 up to a lone argument.", "arange(1, 2, 0.25)",
       arange_function},
      {"linspace", "start, stop:array, num=50, endpoint=True, retstep=False, dtype=None, axis=0",
       "Evenly spaced values.", "linspace(0, 1, 5)", linspace},
      {"logspace", "start, stop:array, num=50, endpoint=True, base:array=10.0, dtype=None, axis=0",
       "`base` to evenly spaced powers.", "logspace(0, 2, 3)", logspace},
      {"geomspace", "start, stop:array, num=50, endpoint=True, dtype=None, axis=0",
       "Values that each are the same multiple of the last.", "geomspace(1, 16, 5)", geomspace},
  };
}

}  // namespace ndc::library
