#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/member_wise.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/library/table.h"
#include "engine/library/xarray/aggregation.h"
#include "engine/library/xarray/spellings.h"

namespace ndc::library {
namespace {

Value where_method(const Arguments& given) {
  const NodePtr array = given.array();
  const NodePtr condition = given.array("cond");
  if (array->dtype() == DType::boolean && condition->dtype() != DType::boolean) {
    throw given
        .error("cond", "x.where(cond, other) keeps x where cond holds, and this cond is {}",
               condition->dtype())
        .hint("to choose between two values by a mask, write where(mask, a, b)");
  }
  return with_gaps(array, condition, given["other"]);
}

Value where_with_drop(const Arguments& given) {
  std::vector<Value> operands{given[{}], given["cond"], given["other"]};
  if (operands[1].is<Closure>()) operands[1] = call_value(operands[1], {{{}, operands[0]}});
  if (!given.flag("drop")) return call("ndarray.where", operands);
  const Dataset condition = array_or_dataset(operands[1]);
  NamedValues masks;
  for (const std::string& dim : dims_of_data(condition)) {
    NodePtr is_kept = constant(false, DType::boolean);
    for (const Variable& variable : condition.variables) {
      if (const std::optional<int> axis = variable.axis_of(dim); axis && variable.is_data())
        is_kept = is_kept |
                  reduce_any(variable.data, over_axes(other_axes({*axis}, variable.data->ndim())));
    }
    masks.emplace_back(dim, condition.array({"", {dim}, is_kept}));
  }
  if (masks.empty())
    throw given.error("cond", "with drop=True, cond needs names for its dimensions");
  return array_or_dataset(call("ndarray.where", operands)).selected(masks).value();
}

Value mark_gaps(const Arguments& given) {
  return array_or_dataset(given[{}])
      .with_data([&](const Variable& variable) {
        const NodePtr is_gap = is_nan(variable.data);
        return variable.computed(given.function_name().starts_with("not") ? ~is_gap : is_gap);
      })
      .value();
}

Value fill_gaps(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const Value& value = given["value"];
  if (dataset.form == Dataset::Form::array && is_dict(value) && !given[{}].is<GroupPtr>() &&
      !is_dataset(value))
    throw given.error("value",
                      "a dict of values is for a dataset or a table, and this is one array");
  const bool is_by_name = dataset.form != Dataset::Form::array && is_plain_group(value);
  return dataset
      .with_data([&](const Variable& variable) {
        const std::optional<Value> fill =
            is_by_name ? find_member(*value.as<GroupPtr>(), variable.name) : value;
        const DType dtype = variable.data->dtype();
        if (!fill || !can_have_gaps(dtype)) return variable;
        // One value for a whole dataset passes over the variables that cannot hold it.
        const DType own = to_array(*fill)->dtype();
        const bool mixes_text = is_text(dtype) != is_text(own);
        if (!variable.name.empty() && !is_by_name &&
            (mixes_text || (is_time(dtype) && is_number(own))))
          return variable;
        if (mixes_text)
          throw given.error("value", "gaps in {} cannot be filled with {}", dtype, own);
        return variable.modified(with_gaps(variable.data, ~is_nan(variable.data),
                                           lined_up_with(dataset, variable, *fill)));
      })
      .value();
}

Value drop_gaps(const Arguments& given) {
  const Dataset dataset = array_or_dataset(given[{}]);
  const std::string dim = dim_argument(given, dataset);
  const Strings subset = given.optional("subset", to_strings).value_or(Strings());
  for (const std::string& name : subset) dataset.coordinate(name);
  NodePtr counts = zeros({DType::int64, {dataset.length(dim)}});
  Index size = 0;
  for (const Variable& variable : dataset.variables) {
    const std::optional<int> axis = variable.axis_of(dim);
    if (!axis || (given.has("subset") ? !has_name(subset, variable.name) : !variable.is_data()))
      continue;
    counts = counts + reduce_sum(~is_nan(variable.data),
                                 over_axes(other_axes({*axis}, variable.data->ndim())));
    size += element_count(with_length(variable.data->shape(), *axis, 1));
  }
  const Index least =
      given.optional("thresh", to_index).value_or(given.choice("how", "any all") == 0 ? size : 1);
  return dataset.selected({{dim, less_equal(least, counts)}}).value();
}

}  // namespace

Builtins masking_functions() {
  Builtins functions = all_with(
      Method::passthrough,
      {
          {"DataArray.where", "x, cond, other=None, drop=False",
           "With `drop`, without the labels at which `cond` never holds.",
           "x = named([1, 7, 4], 'lat', lat=[10, 20, 30]); x.where(x > 2, drop=True).lat",
           where_with_drop},
          {"isnull notnull isna notna", "x",
           "Where the gaps are, which are NaN, NaT and missing text, or where they are not.",
           "isnull([1, nan])", mark_gaps},
          {"fillna", "x, value",
           "With a value or an array's in each gap. A dict has one for each variable.",
           "fillna([1, nan], 0)", fill_gaps},
          {"dropna", "x, dim=None, *, how='any', thresh=None, subset=None",
           "Without the labels or rows that have any gap, only gaps ('all'), or fewer "
           "than `thresh` values.",
           "named([1, nan, 4], 't').dropna('t')", drop_gaps},
      });
  functions.insert(functions.begin(),
                   {"ndarray.where", "a, cond, other=None",
                    "As in xarray: the array where `cond` holds, and elsewhere `other`, or NaN.",
                    "a = arange(3); a.where(a > 0, -1)", where_method, Method::call,
                    Traits{.keeps_quantity = always, .is_xarray_call = needs_labels_to_mask}});
  return functions;
}

}  // namespace ndc::library
