#include <utility>

#include "engine/backends/cpu/block_vm.h"
#include "engine/base/text.h"
#include "engine/plan/listing.h"
#include "engine/storage/composite/derived.h"

namespace ndc {
namespace {

class FusedSource final : public Source {
 public:
  explicit FusedSource(Fusion fusion)
      : Source({fusion.output_dtype(0), fusion.shape}, fusion.layout(), fusion.cost()),
        vm_(std::move(fusion)) {}

  void read(const Region& region, std::byte* out) const override {
    ScratchFrame frame;
    vm_.run(region, layout().order, frame, out);
  }

  std::optional<ConstBox> try_view(const Region& region) const override {
    if (!vm_.fusion().program.instructions.empty()) return std::nullopt;
    const Input& input = vm_.fusion().inputs.front();
    const std::optional<ConstBox> in_place =
        input.source->try_view(operand_region(input.map, region));
    return in_place ? std::optional(loop_box(input.map, region, *in_place)) : std::nullopt;
  }

  std::string describe() const override {
    return formatted("{{{}}}", joined(list_program(vm_.fusion()), "; "));
  }

 private:
  BlockVm vm_;
};

}  // namespace

SourcePtr fused_source(Fusion fusion) {
  if (fusion.program.instructions.empty()) {
    const Input& input = fusion.inputs.front();
    const ArrayType& type = input.source->type();
    if (type.shape == fusion.shape && input.map == broadcast_map(type.shape, type.ndim())) {
      return input.source;
    }
  }
  return std::make_shared<FusedSource>(std::move(fusion));
}

}  // namespace ndc
