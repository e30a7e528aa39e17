#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "engine/algorithms/linalg/products.h"
#include "engine/exec/materialize.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/library/support.h"
#include "engine/library/table.h"

namespace ndc::library {
namespace {

/// A character for each axis. Those that `...` stands for are below ' ', and count down to 0.
using Labels = std::string;

struct Labelled {
  NodePtr array;
  Labels labels;
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <class Test>
Labels filtered(const Labels& labels, Test test) {
  Labels chosen;
  for (const char label : labels) {
    if (!has(chosen, label) && test(label)) chosen += label;
  }
  return chosen;
}

std::vector<Index> positions_of(const Labels& wanted, const Labels& among) {
  std::vector<Index> positions;
  for (const char label : wanted) positions.push_back(static_cast<Index>(among.find(label)));
  return positions;
}

/// One term of the subscripts, with `unnamed` axes in place of its `...`.
Labels labels_from(std::string_view term, Index unnamed) {
  const std::size_t dots = term.find("...");
  Labels labels(term);
  if (dots != term.npos) labels.erase(dots, 3);
  for (const char label : labels) {
    if (std::isalpha(static_cast<unsigned char>(label)) == 0)
      throw Error("'{}' must be letters, with at most one '...'", term);
  }
  for (Index axis = 0; dots != term.npos && axis < unnamed; ++axis)
    labels.insert(dots, 1, static_cast<char>(axis));
  return labels;
}

class Einsum {
 public:
  Einsum(std::string subscripts, const std::vector<NodePtr>& arrays) {
    std::erase(subscripts, ' ');
    const std::size_t arrow = subscripts.find("->");
    const std::string inputs = subscripts.substr(0, arrow);
    const std::vector<std::string_view> terms =
        inputs.empty() ? std::vector<std::string_view>(1) : split_text(inputs, ",");
    if (terms.size() != arrays.size())
      throw Error("the subscripts are for {}, but einsum got {}",
                  counted(std::ssize(terms), "array"), arrays.size());

    Labels all;
    Index most_unnamed = 0;
    for (const NodePtr& array : arrays) {
      const std::string_view term = terms[operands_.size()];
      const Index unnamed = array->ndim() - std::ssize(labels_from(term, 0));
      operands_.push_back({array, labels_from(term, unnamed)});
      if (std::ssize(operands_.back().labels) != array->ndim())
        throw Error("'{}' does not fit an array of shape {}", term, array->shape());
      most_unnamed = std::max(most_unnamed, unnamed);
      all += operands_.back().labels;
      take_diagonals(operands_.back());
      record_lengths(operands_.back());
    }
    for (Labelled& operand : operands_)
      operand.array = broadcast_to(operand.array, shape_for(operand.labels));

    Labels lone = filtered(all, [&](char label) {
      return label > ' ' && std::count(all.begin(), all.end(), label) == 1;
    });
    std::sort(lone.begin(), lone.end());
    output_ = labels_from(arrow == subscripts.npos ? "..." + lone : subscripts.substr(arrow + 2),
                          most_unnamed);
    for (const char label : output_) {
      if (!has(all, label)) throw Error("the result has '{}', but no operand does", label);
      if (output_.find(label) != output_.rfind(label))
        throw Error("the result has '{}' twice", label);
    }
    if (most_unnamed > 0 && !has(output_, 0)) throw Error("the result needs a '...' too");
  }

  /// It joins first the pair whose result is smallest.
  NodePtr result() {
    while (operands_.size() > 1) {
      std::tuple<double, std::size_t, std::size_t> best{infinite, 0, 1};
      for (std::size_t second = 1; second < operands_.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
          double size = 1;
          for (const Index length : shape_for(surviving(first, second)))
            size *= static_cast<double>(length);
          best = std::min(best, {size, first, second});
        }
      }
      const auto [size, first, second] = best;
      operands_[first] = product(operands_[first], operands_[second], surviving(first, second));
      exec::limit_growth(operands_[first].array);
      operands_.erase(operands_.begin() + static_cast<Index>(second));
    }
    return arranged(operands_[0], output_);
  }

 private:
  static void take_diagonals(Labelled& operand) {
    for (std::size_t first = 0; first < operand.labels.size();) {
      const char label = operand.labels[first];
      const std::size_t second = operand.labels.find(label, first + 1);
      if (second == Labels::npos) {
        ++first;
        continue;
      }
      const Shape& shape = operand.array->shape();
      if (shape[first] != shape[second])
        throw Error("'{}' stands for both {} and {} in shape {}", label, shape[first],
                    shape[second], shape);
      operand.array =
          diagonal_of(operand.array, 0, static_cast<int>(first), static_cast<int>(second));
      operand.labels.erase(second, 1).erase(first, 1) += label;
    }
  }

  void record_lengths(const Labelled& operand) {
    for (int axis = 0; axis < operand.array->ndim(); ++axis) {
      const char label = operand.labels[axis];
      const Index length = operand.array->length(axis);
      Index& known = lengths_.try_emplace(label, 1).first->second;
      if (known != 1 && length != 1 && known != length)
        throw Error("'{}' stands for both {} and {}",
                    label < ' ' ? Labels("...") : Labels(1, label), known, length);
      if (length != 1) known = length;
    }
  }

  Shape shape_for(const Labels& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(lengths_.at(label));
    return shape;
  }

  /// The labels of two operands that the others or the output still need.
  Labels surviving(std::size_t first, std::size_t second) const {
    Labels needed = output_;
    for (std::size_t other = 0; other < operands_.size(); ++other) {
      if (other != first && other != second) needed += operands_[other].labels;
    }
    return filtered(operands_[first].labels + operands_[second].labels,
                    [&](char label) { return has(needed, label); });
  }

  /// With these axes in this order, and the others summed.
  static NodePtr arranged(const Labelled& operand, const Labels& wanted) {
    const Labels summed = filtered(operand.labels, [&](char label) { return !has(wanted, label); });
    const NodePtr total =
        summed.empty() ? operand.array
                       : reduce_sum(operand.array, {.axes = positions_of(summed, operand.labels),
                                                    .dtype = operand.array->dtype()});
    return transpose(total, positions_of(wanted, filtered(operand.labels, [&](char label) {
                                           return has(wanted, label);
                                         })));
  }

  Labelled product(const Labelled& left, const Labelled& right, const Labels& needed) const {
    const Labels batch = filtered(
        needed, [&](char label) { return has(left.labels, label) && has(right.labels, label); });
    const Labels rows = filtered(needed, [&](char label) { return !has(right.labels, label); });
    const Labels columns = filtered(needed, [&](char label) { return !has(left.labels, label); });
    const Labels summed = filtered(
        left.labels, [&](char label) { return has(right.labels, label) && !has(needed, label); });
    const auto matrices = [&](const Labelled& operand, const Labels& down, const Labels& across) {
      return reshape(arranged(operand, batch + down + across),
                     followed_by(shape_for(batch), {element_count(shape_for(down)),
                                                    element_count(shape_for(across))}));
    };
    const NodePtr first = matrices(left, rows, summed);
    const NodePtr second = matrices(right, summed, columns);
    const Labels labels = batch + rows + columns;
    return {reshape(summed.empty() ? first * second : matmul(first, second), shape_for(labels)),
            labels};
  }

  std::vector<Labelled> operands_;
  std::map<char, Index> lengths_;
  Labels output_;
};

/// For `einsum(a, [0, 1], b, [1, 2], [0, 2])`. It leaves only the arrays in `items`.
std::string subscripts_from_lists(std::vector<Value>& items) {
  std::string subscripts;
  std::vector<Value> arrays;
  for (std::size_t index = 0; index < items.size(); index += 2) {
    const bool is_output = index + 1 == items.size();
    subscripts += is_output ? "->" : index > 0 ? "," : "";
    if (!is_output) arrays.push_back(items[index]);
    for (const Value& label : items_of(items[is_output ? index : index + 1])) {
      const Index number = label.is<Ellipsis>() ? 0 : to_index(label);
      if (number < 0 || number >= 52)
        throw Error("a subscript must be from 0 to 51, but one is {}", number);
      subscripts +=
          label.is<Ellipsis>()
              ? Labels("...")
              : Labels(1, static_cast<char>(number < 26 ? 'A' + number : 'a' + number - 26));
    }
  }
  items = std::move(arrays);
  return subscripts;
}

Value einsum(const Arguments& given) {
  constexpr std::size_t most_operands = 64;
  std::vector<Value> items = given.rest();
  const auto* text = given[{}].as<std::string>();
  if (text == nullptr) items.insert(items.begin(), given[{}]);
  const std::string subscripts = text != nullptr ? *text : subscripts_from_lists(items);
  if (items.size() > most_operands) throw Error("einsum takes at most {} arrays", most_operands);
  std::vector<NodePtr> arrays = to_arrays(tuple_of(items));
  if (given["optimize"].is<std::string>()) given.choice("optimize", "greedy optimal");
  for (NodePtr& array : arrays) array = widened_for_out(given, array);
  const DType dtype = given.dtype().value_or(common_dtype({arrays.begin(), arrays.end()}));
  for (NodePtr& array : arrays) {
    require_cast(array->dtype(), dtype, given.casting());
    array = cast(array, dtype);
  }
  return Einsum(subscripts, arrays).result();
}

/// Those whose letter no other operand has.
Axes free_in_einsum(const Arguments& given, std::size_t operand, int ndim) {
  std::string inputs = given[{}].is<std::string>() ? to_string(given[{}]) : "";
  std::erase(inputs, ' ');
  inputs = inputs.substr(0, inputs.find("->"));
  const std::vector<std::string_view> terms = split_text(inputs, ",");
  const std::string_view own = operand < terms.size() ? terms[operand] : "";
  Axes axes;
  for (std::size_t at = 0; at < own.size(); ++at) {
    if (own[at] == '.' || std::ranges::count(inputs, own[at]) > std::ranges::count(own, own[at]))
      continue;
    axes.push_back(static_cast<int>(at < own.find('.') ? at : at + ndim - own.size()));
  }
  return axes;
}

}  // namespace

Builtins einsum_functions() {
  return {
      {"einsum",
       "subscripts:paired, *operands:paired, out=None, dtype=None, casting='safe', optimize=True",
       "Sums of products over the letters that the result lacks. It always looks for a cheap "
       "order.",
       "einsum('ij,j->i', [[1, 2], [3, 4]], [1, 10])", einsum, Method::opaque,
       Traits{.free_axes = free_in_einsum}},
  };
}

}  // namespace ndc::library
