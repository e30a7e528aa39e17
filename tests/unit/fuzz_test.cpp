#include <fstream>

#include "tests/fuzz/targets.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

bool is_refused(const FuzzTarget& target, std::string_view bytes) {
  try {
    target.run(bytes);
    return false;
  } catch (const Error&) {
    return true;
  }
}

TEST_CASE("the fuzzers' inputs are read, or refused if their names begin with bad") {
  Random random(9);
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const auto& file : std::filesystem::directory_iterator(
             std::filesystem::path(NDC_FUZZ_INPUTS) / target.name)) {
      INFO(file.path());
      std::ifstream stream(file.path(), std::ios::binary);
      const std::string bytes(std::istreambuf_iterator<char>(stream), {});
      CHECK(is_refused(target, bytes) == file.path().filename().string().starts_with("bad"));
      // A damaged program may never end.
      for (int round = 0; round < 40 && target.name != "language"; ++round) {
        std::string damaged = bytes;
        damaged[random.between(0, std::ssize(bytes) - 1)] = static_cast<char>(random.bits());
        if (round % 4 == 0) damaged.resize(random.between(0, std::ssize(bytes)));
        CHECK_NOTHROW(is_refused(target, damaged));
      }
    }
  }
}

}  // namespace
}  // namespace ndc::testing
