#include "engine/backends/device/source/reduce_kernel.h"

#include <algorithm>
#include <bit>

#include "engine/base/text.h"

namespace ndc::device {
namespace {

/// As many lanes as leave each a few elements, up to `most`. A short reduction has one.
Index lanes_for(Index length, Index most) {
  constexpr Index fewest_for_a_lane = 8;
  if (length <= longest_short_fold) return 1;
  return std::min(static_cast<Index>(std::bit_floor<std::uint64_t>(length / fewest_for_a_lane)),
                  most);
}

/// The lanes that each result can have if one group takes so many results.
Index lanes_beside(Index outputs) {
  return group_size /
         static_cast<Index>(std::bit_ceil<std::uint64_t>(std::min<Index>(outputs, group_size)));
}

std::string state_of(std::size_t output) { return formatted("state{}[item]", output); }

/// Leaves each result's state with its first lane.
std::string merging_of_lanes(const ReducerCode& code, std::size_t output) {
  return formatted(
      R"({{
LOCAL {0}* const slots = (LOCAL {0}*)shared;
const int item = 0;
for (int apart = 1; apart < lanes; apart *= 2) {{
if ((lane & (2 * apart - 1)) == apart) slots[THREAD] = {1};
BARRIER;
if ((lane & (2 * apart - 1)) == 0) {1} = {2};
}}
BARRIER;
}}
)",
      code.state_type, state_of(output),
      formatted(code.merge, state_of(output), "slots[THREAD + (apart << lane_shift)]"));
}

}  // namespace

DeviceReducer::DeviceReducer(Device& device, const LoopBody& body, const Axes& axes,
                             const Axes& order, const Shape& first, bool is_only_batch,
                             bool shares_inputs)
    : device_(device), body_(body) {
  bool is_last_reduced = false;
  for (const int axis : order) {
    (contains(axes, axis) ? reduced_ : kept_).push_back(axis);
    if (first[axis] > 1) is_last_reduced = contains(axes, axis);
  }
  const Index outputs = element_count(permuted(first, kept_));
  const Index length = element_count(permuted(first, reduced_));
  // Each thread then keeps several results in registers, and loads for all of them at once.
  constexpr Index items = 4;
  geometry_ =
      shares_inputs && outputs >= items * group_size
          ? Geometry{outputs, 1, false, items, 1}
          : Geometry{outputs,
                     lanes_for(length, is_last_reduced ? group_size : lanes_beside(outputs)),
                     is_last_reduced, 1, 1};
  constexpr Index wanted_groups = 4096;
  constexpr Index fewest_in_a_lane = 64;
  const Index affordable =
      device.shares().states / (outputs * largest_state * std::ssize(body.outputs));
  geometry_.segments =
      std::max<Index>(std::min({wanted_groups / geometry_.groups_in_a_segment(),
                                length / (geometry_.lanes * fewest_in_a_lane), affordable}),
                      1);
  if (is_only_batch && geometry_.segments == 1) return;
  while (states_.size() < body.outputs.size())
    states_.push_back(device.allocate(geometry_.segments * outputs * largest_state));
}

std::string DeviceReducer::states_of(KernelText& text, std::size_t output, bool is_written) const {
  return text.array(states_[output], body_.outputs[output].reducer->state_type, is_written);
}

void DeviceReducer::add(const Binding& batch, const DeviceBox& positions) {
  KernelText text(body_, batch, {positions});
  const KernelText::Loops kept = text.add_loops(kept_);
  const KernelText::Loops reduced = text.add_loops(reduced_);
  std::string update = text.indices(reduced, "step") + body_.statements;
  const std::string position = text.element(positions);
  for (std::size_t output = 0; output < body_.outputs.size(); ++output) {
    const auto& [value, dtype, code] = body_.outputs[output];
    update += formatted("{} = {};\n", state_of(output),
                        formatted(code->add, state_of(output), value, position));
  }
  launch(text, batch, kept, geometry_, {KernelText::steps_of(reduced), update, states_.empty()});
  has_states_ = true;
}

void DeviceReducer::finish(Binding results) {
  if (states_.empty()) return;
  results.inputs.clear();
  // With no argument of the map left, reductions of one kind share this kernel.
  LoopBody without_constants = body_;
  without_constants.constants.clear();
  KernelText text(without_constants, results);
  const KernelText::Loops kept = text.add_loops(kept_);
  std::string update;
  for (std::size_t output = 0; output < body_.outputs.size(); ++output) {
    update +=
        formatted("{} = {};\n", state_of(output),
                  formatted(body_.outputs[output].reducer->merge, state_of(output),
                            states_of(text, output, false) + "[(Int64)step * outputs + output]"));
  }
  const Index lanes =
      lanes_for(geometry_.segments, lanes_beside(std::min<Index>(geometry_.outputs, 8)));
  launch(text, results, kept, {geometry_.outputs, lanes, false, 1, 1},
         {geometry_.segments, update, true});
}

void DeviceReducer::launch(KernelText& text, const Binding& binding, const KernelText::Loops& kept,
                           const Geometry& geometry, const Steps& steps) {
  std::string declarations;
  std::string starts;
  std::string flushes;
  std::string merges;
  std::string stores;
  for (std::size_t output = 0; output < body_.outputs.size(); ++output) {
    const ReducerCode& code = *body_.outputs[output].reducer;
    const std::string state = state_of(output);
    declarations += formatted("{0} state{1}[ITEMS];\nconst {0} start{1} = {2};\n", code.state_type,
                              output, code.start);
    starts += formatted("{} = start{};\n", state, output);
    if (!code.flush.empty())
      flushes += formatted("{} = {};\n", state, formatted(code.flush, state));
    if (geometry.lanes > 1) merges += merging_of_lanes(code, output);
    if (steps.finishes) {
      stores += formatted("{} = {};\n{}", text.element(binding.outputs[output], true),
                          formatted(code.finish, state), formatted(code.check, state));
    } else {
      const std::string stored =
          states_of(text, output, true) + "[(Int64)segment * outputs + output]";
      stores += formatted("{} = resumes ? {} : {};\n", stored, formatted(code.merge, stored, state),
                          state);
    }
  }

  const Index columns = group_size / geometry.lanes;
  const auto shift_past = [](Index count) { return std::countr_zero<std::uint64_t>(count); };
  std::string statements = formatted(
      "#define ITEMS {}\n#define FOR_ITEMS _Pragma(\"unroll\") for (int item = 0; item < ITEMS; "
      "++item)\n",
      geometry.items);
  const auto declare = [&](std::string_view name, Index value, bool is_literal = false) {
    statements += formatted("const Index {} = {};\n", name,
                            is_literal ? std::to_string(value) : text.number(value));
  };
  const bool has_one_lane = geometry.lanes == 1;
  if (!has_one_lane)
    statements +=
        formatted("LOCAL_ARRAY Complex128 shared[{}];\n", group_size * largest_state / 16);
  declare("lanes", geometry.lanes, has_one_lane);
  declare("columns", columns, has_one_lane);
  declare("lane_shift", geometry.has_lanes_first || has_one_lane ? 0 : shift_past(columns),
          has_one_lane);
  declare("column_shift", geometry.has_lanes_first ? shift_past(geometry.lanes) : 0, has_one_lane);
  declare("outputs", geometry.outputs);
  declare("groups", geometry.groups_in_a_segment());
  declare("length", steps.length);
  declare("span", round_up(ceil_div(steps.length, geometry.segments), geometry.lanes));
  declare("resumes", has_states_ ? 1 : 0);
  // Results past the last repeat it, since a branch would keep the loads apart.
  const std::string result = "const Index output = LESSER(first + item * columns, outputs - 1);\n" +
                             text.indices(kept, "output");
  statements +=
      formatted(R"(const Index lane = THREAD >> lane_shift & (lanes - 1), segment = GROUP / groups;
const Index first = (GROUP - segment * groups) * columns * ITEMS + (THREAD >> column_shift & (columns - 1));
const Index end = first < outputs ? LESSER((segment + 1) * span, length) : 0;
{0}FOR_ITEMS {{
{1}}}
for (Index step = segment * span + lane; step < end;) {{
const Index stop = {2};
#pragma unroll {3}
for (; step < stop; step += lanes) FOR_ITEMS {{
{4}{5}}}
FOR_ITEMS {{
{6}}}
}}
{7}FOR_ITEMS if (lane == 0 && first + item * columns < outputs) {{
{4}{8}}}
)",
                declarations, starts, flushes.empty() ? "end" : "LESSER(step + 32 * lanes, end)",
                steps.length > longest_short_fold && body_.work < 64 ? 4 : 1, result, steps.update,
                flushes, merges, stores);
  text.launch(device_, statements, geometry.groups_in_a_segment() * geometry.segments);
}

}  // namespace ndc::device
