#include "engine/exec/straight_writing.h"

#include "engine/core/flat_runs.h"
#include "engine/core/runs.h"
#include "engine/core/settings.h"
#include "engine/core/stored_array.h"

namespace ndc {
namespace {

/// Takes an array for a sink that has the same elements in another shape.
class ReshapingSink final : public Sink {
 public:
  ReshapingSink(Shape given, Sink& inner, ArrayType inner_type)
      : given_(std::move(given)), inner_(inner), inner_type_(std::move(inner_type)) {}

  void write(const Region& region, const std::byte* data) override {
    const FlatPattern pattern(given_, c_order(static_cast<int>(given_.size())), region);
    for_each_start(pattern, [&](Index first) {
      write_run(inner_, inner_type_, first, pattern.run, data);
      data += pattern.run * itemsize(inner_type_.dtype);
    });
  }

 private:
  Shape given_;
  Sink& inner_;
  ArrayType inner_type_;
};

}  // namespace

std::unique_ptr<Sink> write_straight(Plan& plan, const Node& array, Sink& sink) {
  if (plan.size() < 2 || array.type().nbytes() <= 4 * settings().tile_bytes ||
      sink.is_sequential() || !sink.chunk().empty())
    return nullptr;
  Stage& maker = plan[plan.size() - 2];
  const Node* const made = array.as<op::Reshape>() ? array.operands()[0].get() : &array;
  if (maker.results.size() != 1 || maker.results[0].node.get() != made ||
      !maker.reductions.empty() || (maker.call && !maker.call->routine.streams))
    return nullptr;

  auto adapter =
      made == &array ? nullptr : std::make_unique<ReshapingSink>(made->shape(), sink, array.type());
  maker.sinks = {0};
  maker.results[0].node = nullptr;
  if (!maker.call) maker.results.clear();
  plan.pop_back();
  return adapter;
}

}  // namespace ndc
