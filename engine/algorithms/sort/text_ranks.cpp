#include "engine/algorithms/sort/text_ranks.h"

#include <algorithm>
#include <unordered_set>

#include "engine/algorithms/gather/gather.h"
#include "engine/algorithms/sort/searching.h"
#include "engine/exec/evaluate.h"
#include "engine/storage/buffer.h"
#include "engine/storage/stored_array.h"
#include "engine/storage/text.h"
#include "engine/storage/text_source.h"

namespace ndc::algorithms {

RankedText::RankedText(const NodePtr& text) {
  constexpr Index most_distinct = Index{1} << 24;
  std::unordered_set<std::string> seen;
  for_each_batch(*exec::readable_source(text), [&](Index /*first*/, const Strings& batch) {
    seen.insert(batch.begin(), batch.end());
    if (std::ssize(seen) > most_distinct)
      throw Error("text can be put in order only if it has at most {} different strings",
                  most_distinct);
  });
  std::vector<std::string_view> ordered(seen.begin(), seen.end());
  std::ranges::sort(ordered);
  const auto table = StoredArray::in_memory({DType::text, {std::ssize(ordered)}});
  std::ranges::transform(ordered, reinterpret_cast<Text*>(table->data()), make_text);
  distinct = make_leaf(table);
  ranks = materialized(insertion_points(distinct, text, Side::left));
}

NodePtr RankedText::at(const NodePtr& some_ranks) const {
  return gather(distinct, {{0}, {some_ranks}});
}

}  // namespace ndc::algorithms
