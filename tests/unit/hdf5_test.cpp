#include <fstream>
#include <numeric>

#include "io/formats/hdf5/library.h"
#include "tests/unit/support.h"

namespace ndc::testing {
namespace {

using hdf5::Handle;

struct Storage {
  Shape chunk = {};
  bool shuffle = false;
  bool gzip = false;
  bool checksum = false;
  bool big_endian = false;
  hsize_t user_block = 0;
  Index rows_written = -1;  ///< The others keep the fill value, -1. By default all are written.
  const char* attribute = nullptr;
};

/// Writes 0, 1, 2, .. as int32 to /data, through the library alone.
void write_counter(const std::string& path, const Shape& shape, const Storage& storage) {
  const hdf5::Lock lock;
  const auto own = [](hid_t id) { return Handle(id, "write a test file"); };
  const Handle file_creation = own(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_userblock(file_creation, storage.user_block);
  const Handle file = own(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, file_creation, H5P_DEFAULT));

  const int ndim = static_cast<int>(shape.size());
  const Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
  const std::vector<hsize_t> chunk(storage.chunk.begin(), storage.chunk.end());
  if (!chunk.empty()) H5Pset_chunk(creation, ndim, chunk.data());
  if (storage.shuffle) H5Pset_shuffle(creation);
  if (storage.gzip) H5Pset_deflate(creation, 1);
  if (storage.checksum) H5Pset_fletcher32(creation);
  const int fill = -1;
  H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill);

  std::vector<hsize_t> lengths(shape.begin(), shape.end());
  const Handle space = own(H5Screate_simple(ndim, lengths.data(), nullptr));
  const Handle dataset =
      own(H5Dcreate2(file, "data", storage.big_endian ? H5T_STD_I32BE : H5T_STD_I32LE, space,
                     H5P_DEFAULT, creation, H5P_DEFAULT));
  if (storage.attribute != nullptr) {
    own(H5Acreate2(dataset, storage.attribute, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT));
  }
  if (storage.rows_written == 0) return;
  if (storage.rows_written > 0) lengths[0] = storage.rows_written;
  H5Sselect_hyperslab(space, H5S_SELECT_SET, std::vector<hsize_t>(ndim).data(), nullptr,
                      lengths.data(), nullptr);
  std::vector<int> values(element_count(shape));
  std::iota(values.begin(), values.end(), 0);
  REQUIRE(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, space, H5P_DEFAULT, values.data()) >= 0);
}

TEST_CASE("any region of a dataset reads right, however it is stored") {
  const TemporaryFolder folder;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const auto maybe = [&] { return random.between(0, 1) == 0; };
    const ChangedSettings changed({.threads = 2,
                                   .memory = random.one_of<Index>({1, 256 * mebibyte}),
                                   .tile_bytes = random.one_of<Index>({128, 2048, mebibyte})});
    const Shape shape = random.shape(3, 14);
    Storage storage{.big_endian = maybe(),
                    .user_block = maybe() ? 1024U : 0U,
                    .rows_written = maybe() ? shape[0] : random.between(0, shape[0])};
    std::string index;
    for (const Index length : shape) {
      if (seed % 4 != 0) storage.chunk.push_back(random.between(1, length));
      index +=
          formatted("{}::{}, ", random.between(0, length - 1), random.one_of({1, 1, 2, 5, -1, -3}));
    }
    if (!storage.chunk.empty()) {
      storage.shuffle = maybe();
      storage.gzip = maybe();
      storage.checksum = random.between(0, 3) == 0;
    }
    const std::string path = folder / formatted("{}.h5", seed);
    write_counter(path, shape, storage);
    const std::string program = formatted(
        "x = load('{}:/data'); y = arange(x.size).reshape({}); y[{}:] = -1\n"
        "x.dtype, all(x[{}].T == y[{}].T), all(sum(x, 0) == sum(y, 0)), argmax(x) == argmax(y)",
        path, shape, storage.rows_written, index, index);
    CAPTURE(program);
    REQUIRE(outcome_of(program) == "(int32, True, True, True)");
  }
}

TEST_CASE("a damaged chunk is an error, and others can still be read") {
  const TemporaryFolder folder;
  const std::string path = folder / "a.h5";
  write_counter(path, {2, 5000}, {.chunk = {1, 5000}, .gzip = true});
  std::fstream(path).seekp(-1000, std::ios::end) << "damage";
  CHECK(outcome_of(formatted("sum(load('{}'))", path)) ==
        formatted("error: {}:/data is damaged: the chunk at (1, 0) does not decode", path));
  CHECK(outcome_of(formatted("load('{}')[0, -1]", path)) == "4999");
}

TEST_CASE("packed numbers are not passed off as the real ones") {
  const TemporaryFolder folder;
  const std::string path = folder / "a.h5";
  write_counter(path, {3}, {.attribute = "scale_factor"});
  CHECK(outcome_of(formatted("sum(load('{}'))", path)) ==
        formatted("error: the scale_factor of {}:/data is not one number, so ndc cannot apply it",
                  path));
  CHECK(outcome_of(formatted("sum(load('{}', raw=True))", path)) == "3");
}

TEST_CASE("a dimension scale that is in use is not replaced") {
  const TemporaryFolder folder;
  const std::string path = folder / "a.h5";
  outcome_of(formatted("save('{}:/v', named([1, 1, 1], 'data', data=[4, 5, 6]))", path));
  CHECK(
      outcome_of(formatted("save('{}:/data', 1)", path)) ==
      formatted("error: cannot save {}:/data: it is a dimension scale, which other arrays refer to",
                path));
  CHECK(outcome_of(formatted("sum(load('{}'))", path)) == "3");
}

TEST_CASE("saving keeps a user block and the other members") {
  const TemporaryFolder folder;
  const std::string path = folder / "a.h5";
  write_counter(path, {100}, {.chunk = {7}, .gzip = true, .user_block = 512});
  std::fstream(path) << "mine";
  CHECK(outcome_of(formatted("save('{0}:/twice', 2 * load('{0}:/data'))", path)).empty());
  CHECK(outcome_of(formatted("g = load('{}'); sum(g.data), sum(g.twice)", path)) == "(4950, 9900)");
  std::string start(4, ' ');
  std::ifstream(path).read(start.data(), 4);
  CHECK(start == "mine");
}

}  // namespace
}  // namespace ndc::testing
