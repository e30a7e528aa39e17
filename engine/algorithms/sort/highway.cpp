#include "engine/algorithms/sort/highway.h"

#include <atomic>

#include "engine/algorithms/sort/highway_module/entry.h"
#include "engine/base/shared_library.h"

// Debian has only a shared Highway, which takes 5 ms to load: longer than most runs. So a small
// module links it, and is loaded on first use.

namespace ndc::algorithms {

bool sort_with_highway(DType dtype, std::byte* keys, Index count) {
  // std::sort takes about as long for these as the library does to load.
  constexpr Index keys_that_repay_loading = 50'000;
  static std::atomic<Index> offered = 0;
  if (offered < keys_that_repay_loading && (offered += count) < keys_that_repay_loading)
    return false;
  static auto* const sort =
      SharedLibrary("ndc-sort.so").function<decltype(ndc_sort_keys_1)>("ndc_sort_keys_1");
  if (sort != nullptr) sort(keys, count, itemsize(dtype));
  return sort != nullptr;
}

}  // namespace ndc::algorithms
