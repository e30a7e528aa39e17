#include "engine/algorithms/sort/highway_module/entry.h"

#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>

void ndc_sort_keys_1(void* keys, std::size_t count, std::size_t key_bytes) {
  thread_local const hwy::Sorter sorter;
  const hwy::SortAscending ascending;
  switch (key_bytes) {
    case 2: return sorter(static_cast<std::uint16_t*>(keys), count, ascending);
    case 4: return sorter(static_cast<std::uint32_t*>(keys), count, ascending);
    default: return sorter(static_cast<std::uint64_t*>(keys), count, ascending);
  }
}
