#include "engine/algorithms/sort/highway.h"

#include <atomic>

#include "engine/base/shared_library.h"

// Debian has only a shared Highway, which takes 5 ms to load: longer than most runs. So the members
// of hwy::Sorter are looked up by their mangled names, on first use.

namespace ndc {
namespace {

class Sorter {
 public:
  static bool is_installed() { return members().construct != nullptr; }

  Sorter() { members().construct(this); }
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): there is one only if it is installed.
  ~Sorter() { members().destroy(this); }
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;

  void operator()(DType dtype, std::byte* keys, Index count) const {
    const Sort sort = dtype == DType::uint16   ? members().sort16
                      : dtype == DType::uint32 ? members().sort32
                                               : members().sort64;
    sort(this, keys, count, {});
  }

 private:
  struct Ascending {};
  using Lifetime = void (*)(Sorter*);
  using Sort = void (*)(const Sorter*, std::byte*, std::size_t, Ascending);

  struct Members {
    Lifetime construct = nullptr;
    Lifetime destroy = nullptr;
    Sort sort16 = nullptr;
    Sort sort32 = nullptr;
    Sort sort64 = nullptr;
  };

  static Members load() {
    const SharedLibrary library("libhwy_contrib.so.1");
    Members found;
    const auto find = [&]<class Function>(Function*& function, const char* name) {
      return (function = library.function<Function>(name)) != nullptr;
    };
    const bool has_all = find(found.construct, "_ZN3hwy6SorterC1Ev") &&
                         find(found.destroy, "_ZN3hwy6Sorter6DeleteEv") &&
                         find(found.sort16, "_ZNK3hwy6SorterclEPtmNS_13SortAscendingE") &&
                         find(found.sort32, "_ZNK3hwy6SorterclEPjmNS_13SortAscendingE") &&
                         find(found.sort64, "_ZNK3hwy6SorterclEPmmNS_13SortAscendingE");
    return has_all ? found : Members();
  }

  static const Members& members() {
    static const Members loaded = load();
    return loaded;
  }

  [[maybe_unused]] void* workspace_ = nullptr;  ///< hwy::Sorter's only field.
};

}  // namespace

bool sort_with_highway(DType dtype, std::byte* keys, Index count) {
  // std::sort takes about as long for these as the library does to load.
  constexpr Index keys_that_repay_loading = 50'000;
  static std::atomic<Index> offered = 0;
  if (offered < keys_that_repay_loading && (offered += count) < keys_that_repay_loading)
    return false;
  if (!Sorter::is_installed()) return false;
  thread_local const Sorter sorter;
  sorter(dtype, keys, count);
  return true;
}

}  // namespace ndc
