#include "engine/backends/jit/reductions.h"

#include <limits>

namespace ndc::jit {

int Accumulator::extreme(bool is_largest) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (is_inexact(dtype_)) return program_.add_literal(dtype_, is_largest ? infinity : -infinity);
  const Int128 end = Int128{1} << info_of(dtype_).digits;
  const bool is_signed = kind_of(dtype_) == DTypeKind::signed_integer;
  return program_.add_literal(dtype_, is_largest ? end - 1 : is_signed ? -end : 0);
}

Accumulator::State Accumulator::identity() const {
  const auto zero = [&](DType dtype) { return program_.add_literal(dtype, false); };
  if (is_arg()) {
    return {extreme(reduction_.kind == Reduction::Kind::argmin), zero(DType::int64),
            zero(DType::int64)};
  }
  if (is_compensated()) return {zero(dtype_), zero(dtype_)};
  if (!combine_) return {zero(reduction_.result_dtype(dtype_))};
  switch (*combine_) {
    case Opcode::minimum: return {extreme(true)};
    case Opcode::maximum: return {extreme(false)};
    case Opcode::fmin:
    case Opcode::fmax:
      return {program_.add_literal(dtype_, std::numeric_limits<double>::quiet_NaN())};
    case Opcode::multiply: return {program_.add_literal(dtype_, true)};
    case Opcode::bitwise_and: return {program_.apply(Opcode::invert, dtype_, {zero(dtype_)})};
    // Unlike 0, this keeps the sign of any zero that is added to it.
    default: return {program_.add_literal(dtype_, -0.0)};
  }
}

Accumulator::State Accumulator::first(int element) const {
  // The error of a later step is never -0, so adding it drops the sign of a zero sum.
  return combine_ || is_compensated() ? State{element} : next(identity(), element);
}

Accumulator::State Accumulator::next(const State& state, int element) const {
  if (combine_) return {program_.apply(*combine_, dtype_, {state[0], element})};
  if (is_arg()) return with_position(state, element);
  if (is_compensated()) return with_compensated(state, element);
  const DType total = reduction_.result_dtype(dtype_);
  if (total != dtype_) element = program_.apply(Opcode::cast, total, {element});
  return {program_.apply(Opcode::add, total, {state[0], element}, total == dtype_)};
}

/// Knuth's two-sum.
Accumulator::State Accumulator::with_compensated(const State& state, int element) const {
  const auto plus = [&](int x, int y) { return program_.apply(Opcode::add, dtype_, {x, y}); };
  const auto minus = [&](int x, int y) { return program_.apply(Opcode::subtract, dtype_, {x, y}); };
  const int one = program_.add_literal(dtype_, true);
  const int total = plus(state[0], element);
  const int taken = minus(total, state[0]);
  const int lost_of_sum = minus(state[0], minus(total, taken));
  const int error =
      plus(lost_of_sum, program_.apply(Opcode::subtract_as_product, dtype_, {element, taken, one}));
  if (state.size() == 1) return {total, error};
  return {total, program_.apply(Opcode::add_as_product, dtype_, {error, state[1], one})};
}

/// The state is the best element, its position, and that of the next. The first NaN wins.
Accumulator::State Accumulator::with_position(const State& state, int element) const {
  const auto test = [&](Opcode opcode, std::initializer_list<int> operands) {
    return program_.apply(opcode, DType::boolean, operands);
  };
  const bool is_least = reduction_.kind == Reduction::Kind::argmin;
  int stays = test(is_least ? Opcode::less_equal : Opcode::greater_equal, {state[0], element});
  if (is_inexact(dtype_))
    stays = test(Opcode::bitwise_or, {stays, test(Opcode::isnan, {state[0]})});
  const int best = program_.apply(Opcode::where, dtype_, {stays, state[0], element});
  const int position = program_.apply(Opcode::where, DType::int64, {stays, state[1], state[2]});
  const int one = program_.add_literal(DType::int64, true);
  return {best, position, program_.apply(Opcode::add, DType::int64, {state[2], one})};
}

int Accumulator::finish(const State& state) const {
  if (!is_compensated()) return state[is_arg() ? 1 : 0];
  // An infinite sum leaves a NaN as its error.
  const int is_number = program_.apply(Opcode::equal, DType::boolean, {state[1], state[1]});
  const int zero = program_.add_literal(dtype_, false);
  const int error = program_.apply(Opcode::where, dtype_, {is_number, state[1], zero});
  return program_.apply(Opcode::add, dtype_, {state[0], error});
}

}  // namespace ndc::jit
