#pragma once

#include "engine/storage/flat_source.h"
#include "engine/storage/runs.h"

namespace ndc::exec {

/// Takes an array for a sink that has the same elements in another shape.
class ReshapingSink final : public Sink {
 public:
  ReshapingSink(Shape given, Sink& inner, ArrayType inner_type)
      : given_(std::move(given)), inner_(inner), inner_type_(std::move(inner_type)) {}

  void write(const Region& region, const std::byte* data) override {
    const FlatPattern pattern(given_, c_order(static_cast<int>(given_.size())), region);
    pattern.for_each_start([&](Index first) {
      write_run(inner_, inner_type_, first, pattern.run, data);
      data += pattern.run * itemsize(inner_type_.dtype);
    });
  }

 private:
  Shape given_;
  Sink& inner_;
  ArrayType inner_type_;
};

}  // namespace ndc::exec
