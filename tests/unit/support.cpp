#include "tests/unit/support.h"

#include <cstdlib>

#include "engine/exec/evaluate.h"
#include "engine/parallel/ranks/job.h"
#include "engine/storage/box_copy.h"

namespace ndc::testing {

Shape Random::shape(Index most_axes, Index longest) {
  Shape lengths(between(1, most_axes));
  for (Index& length : lengths) length = between(1, longest);
  return lengths;
}

Axes Random::permutation(int ndim) {
  Axes axes = c_order(ndim);
  for (int last = ndim - 1; last > 0; --last) std::swap(axes[last], axes[between(0, last)]);
  return axes;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "ndc-test-XXXXXX";
  if (is_root_rank()) REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = broadcast("a folder", Message().put_text(pattern)).take_text();
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (is_root_rank()) std::filesystem::remove_all(path_, ignored);
}

std::string outcome_of(const std::string& program) {
  std::string printed;
  Session session(
      {}, {[&](std::string_view text) { printed += text; },
           {},
           [&](const Error& warning) { printed += formatted("warning: {}\n", warning.what()); }});
  try {
    session.with_saves(
        [&] { session.show(session.run(session.parse("", program)).value_or(None{})); });
  } catch (const Error& error) {
    return formatted("error: {}", error.what());
  }
  if (printed.ends_with('\n')) printed.pop_back();
  return broadcast("the printout", Message().put_text(printed)).take_text();
}

std::string bytes_of(const NodePtr& array) {
  struct StringSink final : Sink {
    Box whole;
    Index size = 0;

    void write(const Region& region, const std::byte* data) override {
      copy_box(shape_of(region), size, whole.select(region),
               {data, c_strides(shape_of(region), size)});
    }
  };
  std::string bytes(array->type().nbytes(), '\0');
  StringSink sink;
  sink.size = itemsize(array->dtype());
  sink.whole = {reinterpret_cast<std::byte*>(bytes.data()), c_strides(array->shape(), sink.size)};
  write_array(array, sink);
  return bytes;
}

}  // namespace ndc::testing
