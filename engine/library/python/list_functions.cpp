#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/operators.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value with_inserted(const Arguments& given, Index place, const std::vector<Value>& added) {
  std::vector<Value> items = items_of(given["list"]);
  require_sequence_length(std::ssize(items) + std::ssize(added));
  items.insert(items.begin() + Slice{place}.within(std::ssize(items)).start, added.begin(),
               added.end());
  return list_of(std::move(items));
}

constexpr Index the_end = std::numeric_limits<Index>::max();

Value pop(const Arguments& given) {
  std::vector<Value> items = items_of(given["list"]);
  Value item = subscript_of(given["list"], integer(given.index("index")));
  items.erase(items.begin() + Slice{given.index("index")}.within(std::ssize(items)).start);
  given.find()->changed = list_of(std::move(items));
  return item;
}

Value sorted_items(const Arguments& given) {
  std::vector<Value> items = given.get({}, items_of);
  const std::string_view before = given.flag("reverse") ? ">" : "<";
  const auto is_nan = [](const Value& item) {
    return is_numeric(item) && !has_items(item) && std::isnan(real_value(to_number(item)));
  };
  // NaN has no place in the order, and comes last as it does in an array.
  const auto end = std::stable_partition(items.begin(), items.end(), std::not_fn(is_nan));
  std::stable_sort(items.begin(), end, [&](const Value& left, const Value& right) {
    return to_truth(apply_binary(before, left, right));
  });
  return list_of(std::move(items));
}

Items zipped(std::vector<Items> columns) {
  Index length = columns.empty() ? 0 : the_end;
  for (const Items& column : columns) length = std::min(length, column.count);
  return {length, [columns = std::move(columns)](Index index) {
            std::vector<Value> row;
            row.reserve(columns.size());
            for (const Items& column : columns) row.push_back(column.at(index));
            return tuple_of(std::move(row));
          }};
}

Items zip(const Arguments& given) {
  std::vector<Items> columns;
  for (const Value& sequence : given.rest()) columns.push_back(items_in(sequence));
  for (const Items& column : columns) {
    if (given.flag("strict") && column.count != columns[0].count)
      throw Error("zip got sequences of lengths {} and {}", columns[0].count, column.count);
  }
  return zipped(std::move(columns));
}

Items enumerate(const Arguments& given) {
  return zipped({items_in(Range{{given.index("start"), the_end}}), given.get({}, items_in)});
}

Builtin listing(Builtin function, Items (*items)(const Arguments&)) {
  function.items = items;
  function.run = [items](const Arguments& given) { return list_of(items(given).all()); };
  return function;
}

}  // namespace

Builtins list_functions() {
  Builtins functions{
      {"sorted", "items, *, reverse=False", "The items in order, as a list.", "sorted(['b', 'a'])",
       sorted_items},
      {"reversed", "items", "The items from last to first, as a list.", "reversed('ab')",
       [](const Arguments& given) {
         const std::vector<Value> items = given.get({}, items_of);
         return list_of({items.rbegin(), items.rend()});
       }},
      listing(
          {"zip",
           "*sequences, strict=False",
           "A list of tuples, with an item from each sequence, as far as the shortest goes. With "
           "`strict`, their lengths must agree.",
           "zip('ab', [1, 2])",
           {}},
          zip),
      listing({"enumerate",
               "items, start=0",
               "A list of each item's number and the item.",
               "enumerate('ab')",
               {}},
              enumerate),
      {"list.append", "list, item",
       "The list with one more item. As a whole statement it rebinds the list, as do the next "
       "three.",
       "a = [1]; a.append(2); a",
       [](const Arguments& given) { return with_inserted(given, the_end, {given["item"]}); },
       Method::passthrough, Traits{Form::changes_receiver}},
      {"list.extend", "list, items", "The list with more items.", "a = [1]; a.extend([2, 3]); a",
       [](const Arguments& given) {
         return with_inserted(given, the_end, given.get("items", items_of));
       },
       Method::passthrough, Traits{Form::changes_receiver}},
      {"list.insert", "list, index, item", "The list with an item before a position.",
       "a = [1]; a.insert(0, 2); a",
       [](const Arguments& given) {
         return with_inserted(given, given.index("index"), {given["item"]});
       },
       Method::passthrough, Traits{Form::changes_receiver}},
      {"list.sort", "list, *, reverse=False", "The list in order.",
       "a = [1, 2]; a.sort(reverse=True); a", sorted_items, Method::passthrough,
       Traits{Form::changes_receiver}},
      {"list.pop", "list, index=-1", "Takes an item out, and rebinds the list.",
       "a = [1, 2]; a.pop(), a", pop},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
