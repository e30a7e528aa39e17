#include <algorithm>

#include "engine/plan/tiling.h"
#include "engine/types/casting.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

TEST_CASE("promotion and casting rules are NumPy's") {
  // A row for each dtype, in NumPy's letters: its promotion with each dtype, and the strictest rule
  // that casts it to each (2 safe, 1 same_kind, 0 unsafe).
  const std::array<std::pair<std::string_view, std::string_view>, 14> rows{{
      {"?bBhHiIlLefdFD", "22222222222222"},
      {"bbhhiilldefdFD", "02020202022222"},
      {"BhBhHiIlLefdFD", "01222222222222"},
      {"hhhhiilldffdFD", "01020202012222"},
      {"HiHiHiIlLffdFD", "01112222212222"},
      {"iiiiiillddddDD", "01010202011212"},
      {"IlIlIlIlLdddDD", "01111122211212"},
      {"llllllllddddDD", "01010102011212"},
      {"LdLdLdLdLdddDD", "01111111211212"},
      {"eeeffddddefdFD", "00000000022222"},
      {"fffffddddffdFD", "00000000012222"},
      {"ddddddddddddDD", "00000000011212"},
      {"FFFFFDDDDFFDFD", "00000000000022"},
      {"DDDDDDDDDDDDDD", "00000000000012"},
  }};
  for (const DTypeInfo& from : numpy_number_dtypes) {
    for (const DTypeInfo& to : numpy_number_dtypes) {
      const auto& row = rows[from.dtype.row()];
      const auto column = to.dtype.row();
      CHECK(promote(from.dtype, to.dtype) == parse_dtype(row.first.substr(column, 1)));
      CHECK(can_cast(from.dtype, to.dtype, Casting::safe) == (row.second[column] == '2'));
      CHECK(can_cast(from.dtype, to.dtype, Casting::same_kind) == (row.second[column] != '0'));
    }
  }
}

TEST_CASE("an overlap holds exactly the positions that two intervals share") {
  Random random(1);
  const auto positions = [](const Interval& range, const Interval& indices) {
    Shape all;
    for (Index index = 0; index < indices.count; ++index) {
      all.push_back(range.start + (indices.start + index * indices.step) * range.step);
    }
    return all;
  };
  for (int round = 0; round < 5000; ++round) {
    const Interval first{random.between(0, 20), random.between(1, 12), random.between(1, 6)};
    const Interval second{random.between(0, 20), random.between(1, 12), random.between(1, 6)};
    const Shape left = positions(first, {.count = first.count});
    const Shape right = positions(second, {.count = second.count});
    Shape shared;
    std::set_intersection(left.begin(), left.end(), right.begin(), right.end(),
                          std::back_inserter(shared));
    const std::optional<Overlap> found = overlap(first, second);
    REQUIRE((found ? positions(first, found->in_first) : Shape()) == shared);
    REQUIRE((found ? positions(second, found->in_second) : Shape()) == shared);
  }
}

TEST_CASE("tiles cover an array once") {
  Random random(2);
  for (int round = 0; round < 500; ++round) {
    const ChangedSettings changed({.tile_bytes = random.between(8, 2000)});
    const Shape shape = random.shape(3, 20);
    Layout layout =
        Layout::dense({DType::float64, shape}, random.permutation(static_cast<int>(shape.size())));
    if (round % 2 == 0) {
      for (Index& length : layout.chunk) length = random.between(1, 12);
    }
    const TileGrid grid(shape, ordinary_tiling(shape, layout, 8, settings()), layout.order);
    std::vector<int> visits(element_count(shape));
    for (Index number = 0; number < grid.tile_count(); ++number) {
      const std::optional<Region> tile = grid.tile(number);
      if (!tile) continue;
      Shape position(shape.size());
      do {
        Index offset = 0;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
          offset = offset * shape[axis] + (*tile)[axis].start + position[axis];
        }
        ++visits.at(offset);
      } while (advance(position, shape_of(*tile)));
    }
    REQUIRE(visits == std::vector<int>(visits.size(), 1));
  }
}

TEST_CASE("sizes are read as people write them") {
  for (const char* text : {"1536M", "1.5G", "1.5 GiB", "1.5gb", "1610612736"}) {
    CHECK(parse_byte_size(text) == 1536 * mebibyte);
  }
  for (const char* text : {"", "0", "-1M", "1,5G", "G", "1X", "nan"}) {
    CHECK_THROWS_AS(parse_byte_size(text), Error);
  }
}

}  // namespace
}  // namespace ndc::testing
