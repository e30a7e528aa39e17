#include "engine/algorithms/sort/text_ranks.h"

#include <algorithm>
#include <unordered_map>

#include "engine/algorithms/gather/gather.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/formula.h"
#include "engine/parallel/shared_array.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/storage/text_source.h"

namespace ndc::algorithms {

RankedText::RankedText(const NodePtr& text) {
  constexpr Index most_distinct = Index{1} << 24;
  // Each string is numbered as it first appears, so that the text is read once.
  std::unordered_map<std::string, Index> numbers;
  const auto numbered = std::make_shared<StoredArray>(ArrayType{DType::int64, text->shape()});
  parallel::allocate_replicated(*numbered);
  const SourcePtr source = exec::readable_source(text);
  bool has_empty = false;
  for_each_batch_range(*source, [&](Index first, Index count) {
    std::vector<Index> batch;
    batch.reserve(count);
    for (auto& string : read_nullable_strings(*source, first, count)) {
      has_missing = has_missing || !string;
      has_empty = has_empty || (string && string->empty());
      batch.push_back(
          numbers.try_emplace(std::move(string).value_or(""), std::ssize(numbers)).first->second);
    }
    if (std::ssize(numbers) > most_distinct)
      throw Error("text can be put in order only if it has at most {} different strings",
                  most_distinct);
    write_run(*numbered, numbered->type(), first, std::ssize(batch),
              reinterpret_cast<const std::byte*>(batch.data()));
  });

  std::vector<std::pair<std::string, Index>> ordered;
  ordered.reserve(numbers.size());
  while (!numbers.empty()) {
    auto entry = numbers.extract(numbers.begin());
    ordered.emplace_back(std::move(entry.key()), entry.mapped());
  }
  std::ranges::sort(ordered);
  Strings table;
  table.reserve(ordered.size());
  std::vector<Index> rank_of_number(ordered.size());
  for (auto& [string, number] : ordered) {
    rank_of_number[number] = std::ssize(table);
    table.push_back(std::move(string));
  }
  const Shape shape{std::ssize(table)};
  distinct = make_leaf(text_in_memory("the distinct strings", shape, std::move(table)));
  if (has_missing && !has_empty)
    distinct = where(equal(distinct, text_constant("")), missing_value(DType::text), distinct);
  distinct = materialized(distinct);
  const auto look_up = [all = std::make_shared<const std::vector<Index>>(std::move(rank_of_number)),
                        numbered](const Region& region, std::byte* out) {
    numbered->read(region, out);
    for (Index& number : std::span(reinterpret_cast<Index*>(out), element_count(shape_of(region))))
      number = (*all)[number];
  };
  ranks = make_leaf(function_source(numbered->type(), numbered->layout(), numbered->cost(),
                                    "the ranks of text", look_up));
}

NodePtr RankedText::at(const NodePtr& some_ranks) const {
  return gather_rows(distinct, some_ranks);
}

}  // namespace ndc::algorithms
