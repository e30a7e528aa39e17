#include <algorithm>

#include "engine/interpreter/text/value_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/equality.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/members.h"
#include "engine/library/python/ordering.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

Value splice(Value& list, Index start, Index count, std::vector<Value> added = {}) {
  list.as_changeable<Sequence>()->splice(start, count, std::move(added));
  return None{};
}

Value replace_items(Value& list, std::vector<Value> items) {
  return splice(list, 0, length_of(list), std::move(items));
}

Value pop_item(Value& list, const Arguments& given) {
  const Index position = position_in(list, given["index"]);
  Value item = list.as<Sequence>()->items()[position];
  splice(list, position, 1);
  return item;
}

Index position_of_item(const Value& list, const Arguments& given) {
  const Items items = items_in(list);
  const Interval searched =
      Slice{given.optional("start", to_clamped_index), given.optional("stop", to_clamped_index)}
          .within(items.count);
  for (Index position = searched.start; position < searched.start + searched.count; ++position) {
    if (are_equal(items.at(position), given["item"])) return position;
  }
  throw Error("{} is not in list", repr_of(given["item"]));
}

}  // namespace

Builtins list_functions() {
  constexpr Traits rebinds{Form::changes_receiver};
  Builtins functions{
      changing(
          {"list.append",
           "list, item",
           "The list with one more item. As a whole statement it rebinds the list, as do the next "
           "three.",
           "a = [1]; a.append(2); a",
           {}},
          [](Value& list, const Arguments& given) {
            return splice(list, length_of(list), 0, {given["item"]});
          },
          rebinds),
      changing(
          {"list.extend",
           "list, items",
           "The list with more items.",
           "a = [1]; a.extend([2, 3]); a",
           {}},
          [](Value& list, const Arguments& given) {
            std::vector<Value> items = given.get("items", items_of);
            return splice(list, length_of(list), 0, std::move(items));
          },
          rebinds),
      changing(
          {"list.insert",
           "list, index, item",
           "The list with an item before a position.",
           "a = [1]; a.insert(0, 2); a",
           {}},
          [](Value& list, const Arguments& given) {
            return splice(list, Slice{given.index("index")}.within(length_of(list)).start, 0,
                          {given["item"]});
          },
          rebinds),
      changing(
          {"list.sort",
           "list, *, key=None, reverse=False",
           "The list in order, as by `sorted`.",
           "a = [1, 2]; a.sort(reverse=True); a",
           {}},
          [](Value& list, const Arguments& given) {
            return replace_items(list, in_order(items_of(list), given));
          },
          rebinds),
      changing({"list.pop",
                "list, index=-1",
                "Takes an item out, and gives it.",
                "a = [1, 2]; a.pop(), a",
                {}},
               pop_item),
      changing({"list.remove",
                "list, item",
                "Takes out the first item that is equal.",
                "a = [1, 2]; a.remove(1); a",
                {}},
               [](Value& list, const Arguments& given) {
                 return splice(list, position_of_item(list, given), 1);
               }),
      changing({"list.reverse",
                "list",
                "Reverses the order of the items.",
                "a = [1, 2]; a.reverse(); a",
                {}},
               [](Value& list, const Arguments& /*given*/) {
                 const std::vector<Value>& items = list.as<Sequence>()->items();
                 return replace_items(list, {items.rbegin(), items.rend()});
               }),
      changing({"list.clear", "list", "Takes out all the items.", "a = [1]; a.clear(); len(a)", {}},
               [](Value& list, const Arguments& /*given*/) { return replace_items(list, {}); }),
      {"list.index tuple.index", "list, item, start=None, stop=None",
       "Where the first item that is equal is.", "['a', 'b'].index('b')",
       [](const Arguments& given) { return integer(position_of_item(given["list"], given)); }},
      {"list.count tuple.count", "list, item", "How many items are equal.", "[1, 2, 1].count(1)",
       [](const Arguments& given) {
         return integer(std::ranges::count_if(given.get({}, items_of), [&](const Value& item) {
           return are_equal(item, given["item"]);
         }));
       }},
  };
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::library
