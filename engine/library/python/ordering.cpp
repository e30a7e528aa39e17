#include "engine/library/python/ordering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/interrupt.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/operators.h"
#include "engine/interpreter/values/plain_operators.h"

namespace ndc::library {
namespace {

/// A scalar is computed once, and not for each comparison.
Value sort_key_of(const Value& item, const Arguments& given) {
  throw_if_interrupted();
  const Value key = given.has("key") ? call_value(given["key"], {{.value = item}}) : item;
  const bool is_scalar = key.is<NodePtr>() && !has_items(key) && is_number(to_array(key)->dtype());
  return is_scalar ? to_number(key) : key;
}

template <class T>
std::optional<bool> is_less_as(const Value& left, const Value& right) {
  const T* const first = std::get_if<T>(left.as<Number>());
  const T* const second = std::get_if<T>(right.as<Number>());
  return first != nullptr && second != nullptr ? std::optional(*first < *second) : std::nullopt;
}

bool is_less(const Value& left, const Value& right) {
  if (const std::optional<bool> less = is_less_as<double>(left, right)) return *less;
  if (const std::optional<bool> less = is_less_as<Int128>(left, right)) return *less;
  if (left.is<std::string>() && right.is<std::string>()) return to_string(left) < to_string(right);
  throw_if_interrupted();
  const std::optional<Value> plain = apply_to_plain_values("<", left, right);
  return to_truth(plain ? *plain : apply_binary("<", left, right));
}

bool is_plain_nan(const Value& key) {
  return key.is<Number>() && std::isnan(real_value(*key.as<Number>()));
}

}  // namespace

std::vector<Value> in_order(std::vector<Value> items, const Arguments& given) {
  std::vector<Value> keys(items.size());
  std::ranges::transform(items, keys.begin(),
                         [&](const Value& item) { return sort_key_of(item, given); });
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  // NaN has no place in the order, and comes last as it does in an array.
  const auto end = std::stable_partition(
      order.begin(), order.end(), [&](std::size_t item) { return !is_plain_nan(keys[item]); });
  if (in_python() && end != order.end() && items.size() > 1) {
    throw Error("there is a NaN among these, so Python would leave them out of order")
        .hint("np.sort puts NaN last")
        .uncatchable();
  }
  const bool descends = given.flag("reverse");
  std::stable_sort(order.begin(), end, [&](std::size_t left, std::size_t right) {
    return descends ? is_less(keys[right], keys[left]) : is_less(keys[left], keys[right]);
  });
  std::ranges::transform(order, keys.begin(),
                         [&](std::size_t item) { return std::move(items[item]); });
  return keys;
}

std::optional<Value> first_extreme(const Items& items, std::string_view beats,
                                   const Arguments& given) {
  std::optional<Value> best;
  Value best_key;
  for (Index index = 0; index < items.count; ++index) {
    Value item = items.at(index);
    Value key = sort_key_of(item, given);
    if (best && !(beats == "<" ? is_less(key, best_key) : is_less(best_key, key))) continue;
    best = std::move(item);
    best_key = std::move(key);
  }
  return best;
}

}  // namespace ndc::library
