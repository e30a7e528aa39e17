// The arithmetic of bools and integers. Signed overflow is undefined, so it is done in W.

[b] T $add(T x, T y) { return x | y; }
[i u] T $add(T x, T y) { return (T)((W)x + (W)y); }
[i] int $add_fault(T x, T y, T sum) { return ((x ^ sum) & (y ^ sum)) < 0 ? WRAPPED : 0; }
[u] int $add_fault(T x, T y, T sum) { return sum < x ? WRAPPED : 0; }
[i u] T $subtract(T x, T y) { return (T)((W)x - (W)y); }
[i u] int $subtract_fault(T x, T y, T difference) { return $add_fault(difference, y, x); }
[i u] T $negative(T x) { return $subtract(0, x); }
[i u] int $negative_fault(T x, T result) { return $subtract_fault(0, x, result); }
[b u] T $absolute(T x) { return x; }
[i] T $absolute(T x) { return x < 0 ? $negative(x) : x; }
// On CUDA the absolute value of the lowest int16 does not compare as negative, so this tests the operand.
[i] int $absolute_fault(T x, T size) { return x == $lowest() ? WRAPPED : 0; }
[i u] T $sign(T x) { return (x > 0) - (x < 0); }

[b i u] T $multiply(T x, T y) { return (T)((W)x * (W)y); }
[i8] int $multiply_fault(T x, T y, T product) { return signed_high_product(x, y) != product >> 63 ? WRAPPED : 0; }
[u8] int $multiply_fault(T x, T y, T product) { return unsigned_high_product(x, y) != 0 ? WRAPPED : 0; }
[i u] int $multiply_fault(T x, T y, T product) { return (Uint64)x * (Uint64)y != (Uint64)product ? WRAPPED : 0; }
[i u] int $square_fault(T x, T square) { return $multiply_fault(x, x, square); }

[i u] T $power(T base, T exponent) {
  T result = 1;
  for (; exponent > 0; exponent /= 2, base = $square(base))
    if (exponent % 2 != 0) result = $multiply(result, base);
  return result;
}
[i u] int $power_fault(T base, T exponent, T power) {
  int fault = exponent < 0 ? NEGATIVE_INTEGER_POWER : 0;
  for (T result = 1; exponent > 0; exponent /= 2, base = $square(base)) {
    if (exponent > 1) fault |= $square_fault(base, $square(base));
    if (exponent % 2 == 0) continue;
    fault |= $multiply_fault(result, base, $multiply(result, base));
    result = $multiply(result, base);
  }
  return fault;
}

// Dividing by 0, or the lowest value by -1, would trap.
[i u] bool $is_minus_one(T x) { return x < 0 && x == (T)-1; }
[i u] T $reciprocal(T x) { return x == 1 || $is_minus_one(x) ? x : 0; }
[i u] T $fmod(T x, T y) { return y == 0 || $is_minus_one(y) ? 0 : x % y; }
[i u] T $remainder(T x, T y) {
  const T rest = $fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}
[i u] T $floor_divide(T x, T y) {
  if (y == 0 || $is_minus_one(y)) return $multiply(x, y);
  return x / y - (x % y != 0 && (x < 0) != (y < 0));
}
[i] int $floor_divide_fault(T x, T y, T quotient) { return x == $lowest() && y == -1 ? WRAPPED : 0; }
[i] int $divmod_fault(T x, T y, T quotient) { return $floor_divide_fault(x, y, quotient); }

[i u] T $gcd(T x, T y) {
  U larger = $absolute(x), smaller = $absolute(y);
  while (smaller != 0) {
    const U rest = larger % smaller;
    larger = smaller;
    smaller = rest;
  }
  return larger;
}
[i u] U $cofactor(T x, T y) { return $floor_divide<U>($absolute(x), $gcd(x, y)); }
[i u] T $lcm(T x, T y) { return $multiply<U>($cofactor(x, y), $absolute(y)); }
[i u] int $lcm_fault(T x, T y, T multiple) {
  return multiple < 0 ? WRAPPED : $multiply_fault<U>($cofactor(x, y), $absolute(y), multiple);
}

[b i u] T $bitwise_and(T x, T y) { return x & y; }
[b i u] T $bitwise_or(T x, T y) { return x | y; }
[b i u] T $bitwise_xor(T x, T y) { return x ^ y; }
[b] T $invert(T x) { return !x; }
[i u] T $invert(T x) { return ~x; }
[i u] T $left_shift(T x, T y) { return (U)y >= BITS ? 0 : (T)((W)x << y); }
[i u] T $right_shift(T x, T y) { return (U)y >= BITS ? x >> (BITS - 1) >> 1 : x >> y; }
[i u] Uint8 $bitwise_count(T x) { return popcount((Uint64)(U)$absolute(x)); }
[b] T $logical_and(T x, T y) { return x & y; }
[b] T $logical_or(T x, T y) { return x | y; }
[b] T $logical_xor(T x, T y) { return x ^ y; }
[b] T $logical_not(T x) { return !x; }

[b i u] T $floor(T x) { return x; }
[b i u] T $ceil(T x) { return x; }
[b i u] T $trunc(T x) { return x; }

[i8 u8] T $flag_overflow(T x, Bool flag) { return x; }
[i8 u8] int $flag_overflow_fault(T x, Bool flag, T result) { return flag ? WRAPPED : 0; }
