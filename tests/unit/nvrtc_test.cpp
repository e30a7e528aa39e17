#include <fstream>
#include <sstream>

#include "engine/backends/device/drivers/cuda_toolkit.h"
#include "engine/base/machine.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

TEST_CASE("NVRTC compiles the kernels that the other tests ran" * doctest::test_suite("nvrtc")) {
  constexpr int newest_toolkit = 20;
  const device::VendorLibrary nvrtc = device::toolkit_library("nvrtc", newest_toolkit);
  if (!nvrtc.is_loaded()) return static_cast<void>(std::puts("skipped: NVRTC is not installed"));
  int kernels = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(environment_variable("NDC_DUMP_KERNELS"))) {
    std::ostringstream source;
    source << std::ifstream(file.path()).rdbuf();
    INFO(file.path().string());
    CHECK(device::compile_with_nvrtc(nvrtc, source.str(), 90).starts_with("\177ELF"));
    ++kernels;
  }
  CHECK(kernels > 30);
}

}  // namespace

}  // namespace ndc::testing
