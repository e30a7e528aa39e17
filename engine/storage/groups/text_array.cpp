#include "engine/storage/groups/text_array.h"

#include <algorithm>
#include <numeric>

#include "engine/base/interrupt.h"

namespace ndc {

void TextArray::for_each_batch(const std::function<void(Index, const Strings&)>& visit) const {
  for (Index first = 0; first < size(); first += text_batch) {
    throw_if_interrupted();
    visit(first, read(first, std::min(text_batch, size() - first)));
  }
}

TextPtr shared(TextArray text) { return std::make_shared<const TextArray>(std::move(text)); }

TextPtr text_in_memory(std::string address, Shape shape, Strings strings) {
  const auto all = std::make_shared<const Strings>(std::move(strings));
  return shared({std::move(address), std::move(shape), [all](Index first, Index count) {
                   return Strings(all->begin() + first, all->begin() + first + count);
                 }});
}

Strings strings_at(const TextArray& text, const std::vector<Index>& positions) {
  std::vector<std::size_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return positions[left] < positions[right];
  });
  Strings picked(positions.size());
  for (auto next = order.begin(); next != order.end();) {
    const Index first = positions[*next];
    const auto end = std::partition_point(next, order.end(), [&](std::size_t place) {
      return positions[place] < first + text_batch;
    });
    const Strings nearby = text.read(first, positions[*(end - 1)] - first + 1);
    for (; next != end; ++next) picked[*next] = nearby[positions[*next] - first];
  }
  return picked;
}

}  // namespace ndc
