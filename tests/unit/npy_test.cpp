#include <fstream>

#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

using namespace std::string_literals;

/// What `x.dtype, x` gives for a file with this header and these bytes, without the folder's name.
std::string read_npy(const std::string& dictionary, const std::string& data, char version = 1) {
  const TemporaryFolder folder;
  std::string length(version == 1 ? 2 : 4, '\0');
  for (std::size_t byte = 0; byte < length.size(); ++byte) {
    length[byte] = static_cast<char>(dictionary.size() >> (8 * byte));
  }
  std::ofstream(folder / "a.npy") << "\x93NUMPY" << version << '\0' << length << dictionary << data;
  std::string outcome = outcome_of(formatted("x = load('{}'); x.dtype, x", folder / "a.npy"));
  const std::string prefix = folder / "";
  if (const std::size_t at = outcome.find(prefix); at != std::string::npos)
    outcome.erase(at, prefix.size());
  return outcome;
}

std::string header(std::string_view descr, std::string_view shape, bool fortran = false) {
  return formatted("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr,
                   fortran ? "True" : "False", shape);
}

TEST_CASE(".npy in every version, byte order and axis order") {
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(read_npy(header("<i2", "(2,)"), "\1\0\0\1"s, version) == "(int16, [1, 256])");
    CHECK(read_npy(header(">i2", "(2,)"), "\1\0\0\1"s, version) == "(int16, [256, 1])");
  }
  CHECK(read_npy(header("|u1", "(2, 3)", true), "\1\2\3\4\5\6") ==
        "(uint8, [[1, 3, 5], [2, 4, 6]])");
  CHECK(read_npy(header(">c8", "()"), "\x3f\x80\0\0\xc0\0\0\0"s) == "(complex64, (1-2j))");
  CHECK(read_npy(header("|b1", "(3,)"), "\0\1\xff"s) == "(bool, [False, True, True])");
}

TEST_CASE(".npy headers of other writers") {
  CHECK(read_npy(R"({"shape":(2L,),"fortran_order":False,"descr":"<u1"})", "\7\10") ==
        "(uint8, [7, 8])");
  CHECK(read_npy(header("u1", "(1,)") + std::string(70000, ' '), "\7", 2) == "(uint8, [7])");
}

TEST_CASE(".npy files that cannot be read say why") {
  CHECK(read_npy(header("|O", "(1,)"), "") ==
        "error: cannot read a.npy: it holds pickled objects, which ndc never loads");
  CHECK(read_npy(header("<f8", "(-1,)"), "") ==
        "error: cannot read a.npy: shape (-1,) has a negative length");
  CHECK(read_npy(header("<f8", "(1000000000000,)"), "").starts_with("error: a.npy is truncated"));
  CHECK(read_npy(std::string(2 << 20, ' '), "", 2) ==
        "error: a.npy has a header of 2.0 MiB, past the limit of 1.0 MiB");
  const std::string whole = header("<f8", "(1,)");
  for (std::size_t length = 0; length + 2 < whole.size(); ++length) {
    CHECK(read_npy(whole.substr(0, length), "12345678")
              .starts_with("error: cannot read a.npy: its header"));
  }
}

}  // namespace
}  // namespace ndc::testing
