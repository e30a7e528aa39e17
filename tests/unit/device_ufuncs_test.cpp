#include <cstring>
#include <map>

#include "engine/backends/device/source/functions.h"
#include "engine/backends/device/source/map_kernel.h"
#include "engine/backends/device/transfer.h"
#include "engine/interpreter/text/value_text.h"
#include "tests/unit/blocks.h"
#include "tests/unit/device_support.h"

namespace ndc::testing {
namespace {

/// The values at which an operation on that dtype is most likely to go wrong.
std::vector<Number> hard_values(DType dtype, bool are_many) {
  using Limits = std::numeric_limits<double>;
  const bool is_wide = real_part_of(dtype) == DType::float64;
  std::vector<Number> values;
  if (!is_inexact(dtype)) {
    const Int128 top = dtype == DType::boolean ? 1 : highest(dtype);
    for (const Int128 value :
         std::initializer_list<Int128>{0, 1, 2, 3, 7, 8, 12, 63, 64, 65520, top / 2, top / 2 + 1,
                                       top, -1, -2, -7, -12, -top, -top - 1})
      if (value == 0 || (value <= top && value >= (dtype == DType::boolean ? 0 : lowest(dtype))))
        values.emplace_back(value);
    return values;
  }
  std::vector<double> sizes{0,
                            0.5,
                            1,
                            2.5,
                            Limits::infinity(),
                            is_wide ? Limits::denorm_min() : 0x1p-149,
                            is_wide ? Limits::max() : 0x1.fffffep127};
  if (are_many || !is_complex(dtype))
    sizes.insert(sizes.end(), {1e-9, 0.7, 3, 30.5, 89, 710, 1e10});
  if (are_many && !is_complex(dtype))
    sizes.insert(sizes.end(),
                 {0x1p-24, 1e-30, 0.1, 1.0004882812500002, 9, 19.9, 26, 127.5, 128, 255.5, 256,
                  65519.999, 65520, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 1e30, 1e200});
  std::vector<double> reals{Limits::quiet_NaN()};
  for (const double size : sizes) reals.insert(reals.end(), {size, -size});
  for (const double real : reals) {
    if (!is_complex(dtype)) values.emplace_back(real);
    for (std::size_t imag = 0; is_complex(dtype) && imag < reals.size(); ++imag)
      values.emplace_back(ComplexNumber{real, reals[imag]});
  }
  return values;
}

/// For each operand, the elements that make every combination of hard values.
std::vector<SourcePtr> combinations(const std::vector<DType>& dtypes) {
  std::vector<std::vector<Number>> values;
  Shape counts;
  for (const DType dtype : dtypes)
    counts.push_back(std::ssize(values.emplace_back(hard_values(dtype, dtypes.size() == 1))));
  std::vector<SourcePtr> operands;
  for (std::size_t operand = 0; operand < dtypes.size(); ++operand) {
    const auto array = StoredArray::in_memory({dtypes[operand], {element_count(counts)}});
    std::byte* place = array->data();
    Shape position(counts.size());
    do {
      store_number(values[operand][position[operand]], dtypes[operand], place);
      place += itemsize(dtypes[operand]);
    } while (advance(position, counts));
    operands.push_back(array);
  }
  return operands;
}

/// How many roundings the device may be from the processor.
double roundings_allowed(std::string_view name, DType operand) {
  if (is_complex(operand) && is_among(name, "sqrt sign")) return 4;
  return transcendental_named(name) != nullptr || is_among(name, "i0 logaddexp logaddexp2") ? 16
                                                                                            : 0;
}

bool is_close(const Number& got, const Number& wanted, DType dtype, double roundings) {
  if (!is_inexact(dtype)) return got == wanted;
  const auto parts_of = [](const Number& number) {
    const auto* complex = std::get_if<ComplexNumber>(&number);
    return complex != nullptr ? std::array{complex->real, complex->imag}
                              : std::array{real_value(number), 0.0};
  };
  const std::array x = parts_of(got);
  const std::array y = parts_of(wanted);
  const DTypeInfo& info = info_of(dtype);
  double scale = std::ldexp(1, 2 - info.max_exponent);
  for (const double part : y)
    scale = std::isfinite(part) ? std::max(scale, std::fabs(part)) : scale;
  // Beside a NaN, C leaves the sign of the other part open.
  const bool has_nan = std::isnan(y[0]) || std::isnan(y[1]);
  return std::ranges::equal(x, y, [&](double left, double right) {
    return alike(left, right) ||
           (roundings > 0 && has_nan && std::fabs(left) == std::fabs(right)) ||
           (left != right &&
            std::fabs(left - right) <= std::ldexp(roundings * scale, 1 - info.digits));
  });
}

/// Whether the operands are so far out that a rounding on the way changes the whole result.
bool is_ill_conditioned(std::string_view name, std::span<const Number> operands) {
  const auto is_moderate = [](const Number& number) {
    const auto& [real, imag] = std::get<ComplexNumber>(number);
    const auto is_ordinary = [](double part) {
      return part == 0 || (std::fabs(part) > 0.1 && std::fabs(part) < 10);
    };
    return is_ordinary(real) && is_ordinary(imag);
  };
  return is_among(name, "power float_power") &&
         std::holds_alternative<ComplexNumber>(operands[0]) &&
         !std::ranges::all_of(operands, is_moderate);
}

struct Operation {
  const Ufunc* ufunc;
  const Loop* loop;

  Kernel kernel() const {
    return loop->checked_kernel != nullptr ? loop->checked_kernel : loop->kernel;
  }
};

/// Runs operations that take the same dtypes, in one kernel.
class Comparison {
 public:
  Comparison(const std::vector<DType>& dtypes, std::span<const Operation> operations)
      : operations_(operations),
        operands_(combinations(dtypes)),
        nest_{operands_[0]->type().shape} {
    for (const SourcePtr& operand : operands_)
      nest_.instructions.push_back(
          {operand->type().dtype, plan::ir::Load{operand, {AxisMap::along(0, 2)}}});
    for (const auto [ufunc, loop] : operations) {
      nest_.outputs.push_back(static_cast<int>(nest_.instructions.size()));
      nest_.instructions.push_back(
          {loop->kernel_dtype(loop->output),
           plan::ir::Apply{{ufunc, loop->checked_kernel != nullptr}, {0, 1, 2}}});
    }
  }

  void check(device::Device& device) {
    const Region whole = whole_region(nest_.shape);
    const device::LoopBody body(nest_, whole, nest_.outputs, {});
    device::Binding binding{nest_.shape, {}, {}};
    for (const SourcePtr& operand : operands_)
      binding.inputs.push_back(device::upload(device, *operand, whole, settings()));
    for (const auto& output : body.outputs)
      binding.outputs.push_back(device::allocate_box(device, {output.dtype, nest_.shape}, {0}));
    if (!body.checks.empty())
      binding.faults = device.allocate(std::ssize(body.checks) * device::bytes_per_check);
    device::launch_map(device, body, binding, nest_.shape[0] + 1);
    for (std::size_t output = 0; output < operations_.size(); ++output) {
      const auto results = StoredArray::in_memory({body.outputs[output].dtype, nest_.shape});
      device::download(device, binding.outputs[output], whole, *results, settings());
      check_values(operations_[output], *results);
    }
    if (binding.faults) check_faults(device, body, binding);
  }

 private:
  struct Outcome {
    std::vector<Number> operands;
    Number result;
    Fault fault;
  };

  Outcome on_processor(const Operation& operation, Index element) const {
    Outcome outcome{};
    std::array<const std::byte*, max_operands> places{};
    for (const SourcePtr& operand : operands_) {
      const DType dtype = operand->type().dtype;
      const std::byte* const place = places[outcome.operands.size()] =
          operand->resident() + element * itemsize(dtype);
      outcome.operands.push_back(load_number(dtype, place));
    }
    Block result{operation.loop->kernel_dtype(operation.loop->output)};
    outcome.fault = operation.kernel()(places.data(), result.at(0), 1);
    outcome.result = result[0];
    return outcome;
  }

  std::string call_text(const Operation& operation, const Outcome& outcome) const {
    std::vector<std::string> texts;
    texts.reserve(outcome.operands.size());
    for (const Number& operand : outcome.operands) texts.push_back(value_text(operand));
    return formatted("{}({}) from {} to {}", operation.ufunc->info.name, joined(texts),
                     operation.loop->inputs[0], operation.loop->output);
  }

  void check_values(const Operation& operation, const StoredArray& results) const {
    const std::string_view name = operation.ufunc->info.name;
    const DType dtype = results.type().dtype;
    const double roundings = roundings_allowed(name, operation.loop->inputs[0]);
    std::vector<std::string> differences;
    for (Index element = 0; element < nest_.shape[0] && differences.size() < 6; ++element) {
      const Outcome wanted = on_processor(operation, element);
      const Number got = load_number(dtype, results.data() + element * itemsize(dtype));
      if (wanted.fault == Fault::negative_integer_power ||
          is_close(got, wanted.result, dtype, roundings) ||
          is_ill_conditioned(name, wanted.operands))
        continue;
      differences.push_back(formatted("{} is {}, not {}", call_text(operation, wanted),
                                      value_text(got), value_text(wanted.result)));
    }
    CHECK_MESSAGE(differences.empty(), joined(differences, "\n"));
  }

  /// Faults are gathered over a launch, so each element gets one of its own.
  void check_faults(device::Device& device, const device::LoopBody& body,
                    const device::Binding& all) const {
    std::vector<std::string> differences;
    for (Index element = 0; element < nest_.shape[0] && differences.size() < 6; ++element) {
      std::vector<std::byte> met(body.checks.size() * device::bytes_per_check);
      device.wait(device.upload(*all.faults, 0, met));
      // Twice the same element, which takes the kernel that the values took.
      device::Binding twice = all;
      twice.shape = {2};
      for (device::DeviceBox& box : twice.inputs) box = repeated(device, box.select({{element}}));
      device::launch_map(device, body, twice, 3);
      device.wait(device.download(*all.faults, 0, met));
      auto flags = met.begin();
      for (const Operation& operation : operations_) {
        if (operation.loop->checked_kernel == nullptr) continue;
        const Outcome wanted = on_processor(operation, element);
        const auto end = flags + device::bytes_per_check;
        const Index got = (std::find(flags, end, std::byte{1}) - flags) % device::bytes_per_check;
        if (got != static_cast<Index>(wanted.fault))
          differences.push_back(formatted("{} has fault {}", call_text(operation, wanted), got));
        flags = end;
      }
    }
    CHECK_MESSAGE(differences.empty(), joined(differences, "\n"));
  }

  static device::DeviceBox repeated(device::Device& device, device::DeviceBox one) {
    const device::DeviceBox pair = device::allocate_box(device, {one.dtype, {2}}, {0});
    one.strides = {0};
    device::copy(device, {2}, pair, one);
    return pair;
  }

  std::span<const Operation> operations_;
  std::vector<SourcePtr> operands_;
  plan::LoopNest nest_;
};

TEST_CASE("a device gives each ufunc's results and faults" * doctest::test_suite("device")) {
  std::map<std::vector<DType>, std::vector<Operation>> by_dtypes;
  std::vector<const Ufunc*> ufuncs = all_ufuncs();
  ufuncs.insert(ufuncs.end(), {&cast_ufunc(), ufunc_named("frexp").second,
                               &ufunc_named("flag_overflow"), &ufunc_named("complex_from_parts")});
  int loops = 0;
  for (const Ufunc* ufunc : ufuncs) {
    for (const Loop& loop : ufunc->loops) {
      std::vector<DType> dtypes(loop.inputs.begin(), loop.inputs.begin() + ufunc->arity);
      const auto is_widened = [&](DType dtype) { return loop.kernel_dtype(dtype) != dtype; };
      // A selection is the same text for any dtype, and has many combinations.
      if (std::ranges::any_of(dtypes, is_widened) ||
          (ufunc->arity == 3 && dtypes[1] != DType::float64))
        continue;
      if (!device::has_instance(ufunc->info.name, dtypes[0],
                                ufunc->arity == 1 ? loop.output : dtypes.back()))
        continue;
      by_dtypes[dtypes].push_back({ufunc, &loop});
      ++loops;
    }
  }
  const DeviceUnderTest device;
  for (const auto& [dtypes, operations] : by_dtypes) Comparison(dtypes, operations).check(*device);
  // A new ufunc need not have device code, but none may lose it.
  CHECK(loops >= 832);
}

}  // namespace

}  // namespace ndc::testing
