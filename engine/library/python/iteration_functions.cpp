#include <algorithm>
#include <limits>

#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/python/ordering.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

constexpr Index endless = std::numeric_limits<Index>::max();

Items zipped(const std::vector<Items>& columns) {
  Items rows{columns.empty() ? 0 : endless, [columns](Index index) {
               std::vector<Value> row;
               row.reserve(columns.size());
               for (const Items& column : columns) row.push_back(column.at(index));
               return tuple_of(std::move(row));
             }};
  for (const Items& column : columns) {
    rows.count = std::min(rows.count, column.count);
    rows.depth = std::max(rows.depth, column.depth);
  }
  rows.at_end = [columns] {
    for (const Items& column : columns) {
      if (column.at_end) column.at_end();
    }
  };
  return rows;
}

Items zip(const Arguments& given) {
  std::vector<Items> columns;
  for (const Value& sequence : given.rest()) columns.push_back(items_in(sequence));
  for (const Items& column : columns) {
    if (given.flag("strict") && column.count != columns[0].count)
      throw Error("zip got sequences of lengths {} and {}", columns[0].count, column.count);
  }
  return zipped(columns);
}

Items enumerate(const Arguments& given) {
  return zipped({items_in(Range{{given.index("start"), endless}}), given.get({}, items_in)});
}

Items mapped_items(const Arguments& given) {
  if (given.rest().empty()) throw type_error("map needs a function and then items");
  Items results = zip(given);
  results.depth = std::max(results.depth, depth_of(given["function"]));
  results.at = [row_at = std::move(results.at), function = given["function"]](Index index) {
    const Value row = row_at(index);
    std::vector<Argument> arguments;
    for (const Value& item : tuple_items(row)) arguments.push_back({.value = item});
    return call_value(function, arguments);
  };
  return results;
}

Items filtered_items(const Arguments& given) {
  std::vector<Value> items = given.get("items", items_of);
  std::erase_if(items, [&](const Value& item) {
    return !to_truth(given.has("function") ? call_value(given["function"], {{.value = item}})
                                           : item);
  });
  return items_in(tuple_of(std::move(items)));
}

Items reversed_items(const Arguments& given) {
  const Value& source = given["items"];
  // An object may give its items only in order.
  Items items = items_in(source.is<ObjectPtr>() ? tuple_of(items_of(source)) : source);
  items.at = [at = std::move(items.at), last = items.count - 1](Index index) {
    return at(last - index);
  };
  items.integers.reset();
  return items;
}

Value next_item(const Arguments& given) {
  const Value& source = given["iterator"];
  const bool is_fresh = source.is<Sequence>() && given.find()->target == nullptr &&
                        (!in_python() || source.as<Sequence>()->fields().is_generator);
  if (!is_iterator(source) && !is_fresh)
    throw type_error("next takes an iterator, but this is {}", describe(source))
        .hint("iter(items) makes one");
  if (const Items items = items_in(source); items.count > 0) return items.at(0);
  if (given.find("default") != nullptr) return given["default"];
  throw Error("there is no further item").as(ExceptionClass::stop_iteration);
}

Builtin listing(Builtin function, Items (*items)(const Arguments&)) {
  function.items = items;
  function.run = [items](const Arguments& given) { return iterator_or_list(items(given)); };
  return function;
}

}  // namespace

Builtins iteration_functions() {
  Builtins functions{
      {"sorted", "items, *, key=None, reverse=False",
       "The items in order, or in that of what `key` gives for them, as a list.",
       "sorted(['bb', 'c'], key=len)",
       [](const Arguments& given) { return list_of(in_order(given.get({}, items_of), given)); }},
      listing({"reversed",
               "items",
               "The items from last to first. This and the next four give a list, or in a program "
               "that imports an iterator.",
               "reversed('ab')",
               {}},
              reversed_items),
      listing({"zip",
               "*sequences, strict=False",
               "Tuples, with an item from each sequence, as far as the shortest goes. With "
               "`strict`, their lengths must agree.",
               "zip('ab', [1, 2])",
               {}},
              zip),
      listing({"enumerate",
               "items, start=0",
               "Each item's number and the item.",
               "enumerate('ab')",
               {}},
              enumerate),
      listing({"map",
               "function, *sequences",
               "What a function gives for each item, or for one from each sequence.",
               "map(str, [1, 2])",
               {}},
              mapped_items),
      listing({"filter",
               "function, items",
               "The items for which a function is true, or with None those that are.",
               "filter(lambda s: s != 'b', 'abc')",
               {}},
              filtered_items),
      {"iter", "items", "An iterator, from which each item can be taken once.",
       "it = iter('abc'); next(it), list(it)",
       [](const Arguments& given) {
         return is_iterator(given["items"]) ? given["items"] : iterator_of(given.get({}, items_in));
       }},
      {"next", "iterator, default=None",
       "The next item of an iterator or a generator, or else `default`.",
       "next(n for n in range(9) if n * n > 9)", next_item, Method::passthrough,
       Traits{.is_decided_by = [](const Value& /*item*/) { return true; }}},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
