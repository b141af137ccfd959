// Vectors as wide as the instruction set being compiled for, and the functions of them we need.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <utility>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define CREDENT_INLINE [[gnu::always_inline]] inline
// Arrays of vectors stay in registers only if every loop over them is unrolled. Under the
// sanitizers, that would only multiply the checks to compile.
#if defined(__SANITIZE_ADDRESS__)
#define CREDENT_UNROLL
#else
#define CREDENT_UNROLL _Pragma("GCC unroll 16")
#endif

namespace credent {

#if defined(__AVX512F__) || defined(CREDENT_EMULATED)
inline constexpr int kLanes = 16;
#elif defined(__AVX2__)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

using Vec = float __attribute__((vector_size(4 * kLanes)));
using IntVec = std::int32_t __attribute__((vector_size(4 * kLanes)));
using BitVec = std::uint32_t __attribute__((vector_size(4 * kLanes)));

// From and to memory of any alignment.
template <class V> CREDENT_INLINE V load(const void* from) {
  V loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <class V> CREDENT_INLINE void store(void* to, V values) {
  std::memcpy(to, &values, sizeof values);
}

CREDENT_INLINE Vec splat(float x) { return x - Vec{}; }

// Both pass on a NaN in `x`. GCC makes two instructions of the portable form.
#if defined(__AVX512F__)
inline constexpr __mmask16 kAll = 0xffff; // GCC 12 warns about its own unmasked intrinsics
CREDENT_INLINE Vec at_least(Vec x, Vec low) { return _mm512_maskz_max_ps(kAll, low, x); }
CREDENT_INLINE Vec at_most(Vec x, Vec high) { return _mm512_maskz_min_ps(kAll, high, x); }
#elif defined(__AVX2__) && !defined(CREDENT_EMULATED)
CREDENT_INLINE Vec at_least(Vec x, Vec low) { return _mm256_max_ps(low, x); }
CREDENT_INLINE Vec at_most(Vec x, Vec high) { return _mm256_min_ps(high, x); }
#else
CREDENT_INLINE Vec at_least(Vec x, Vec low) { return low > x ? low : x; }
CREDENT_INLINE Vec at_most(Vec x, Vec high) { return high < x ? high : x; }
#endif

// Left to the compiler, a product may be fused in one place and rounded in another.
CREDENT_INLINE Vec multiply_add(float factor, Vec x, Vec sum) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(splat(factor), x, sum);
#elif defined(CREDENT_EMULATED)
  for (int lane = 0; lane < kLanes; ++lane)
    sum[lane] = __builtin_fmaf(factor, x[lane], sum[lane]);
  return sum;
#elif defined(__FMA__) && defined(__AVX2__)
  return _mm256_fmadd_ps(splat(factor), x, sum);
#elif defined(__aarch64__)
  return vfmaq_n_f32(sum, x, factor);
#else
  return factor * x + sum;
#endif
}

CREDENT_INLINE Vec splat(Vec x) { return x; }
CREDENT_INLINE Vec multiply_add(Vec factor, Vec x, Vec sum) { return factor * x + sum; }

CREDENT_INLINE Vec abs(Vec x) { return std::bit_cast<Vec>(std::bit_cast<BitVec>(x) & 0x7fffffffu); }

CREDENT_INLINE Vec sqrt(Vec x) {
  for (int lane = 0; lane < kLanes; ++lane)
    x[lane] = __builtin_sqrtf(x[lane]);
  return x;
}

// Coefficients run from the highest power down.
template <class... Rest> CREDENT_INLINE Vec polynomial(Vec x, float highest, Rest... rest) {
  Vec sum = splat(highest);
  ((sum = sum * x + rest), ...);
  return sum;
}

// 2^x to a relative 2e-7. It saturates rather than overflow.
CREDENT_INLINE Vec exp2(Vec x) {
  const auto near_zero = [](Vec fraction) {
    return polynomial(fraction, 1.32647272e-03f, 9.67151281e-03f, 5.55073374e-02f, 2.40222421e-01f,
                      6.93146978e-01f, 1.0f);
  };
  x = at_most(x, splat(125.0f));
#if defined(__AVX512F__)
  const Vec fraction = _mm512_maskz_reduce_ps(kAll, x, _MM_FROUND_TO_NEAREST_INT);
  return _mm512_maskz_scalef_ps(kAll, near_zero(fraction), x - fraction);
#else
  constexpr float kRounder = 0x1.8p23f; // adding it leaves the nearest integer in the low bits
  x = at_least(x, splat(-125.0f));
  const Vec rounded = x + kRounder;
  const Vec whole_power = std::bit_cast<Vec>((std::bit_cast<BitVec>(rounded) + 127u) << 23);
  return whole_power * near_zero(x - (rounded - kRounder));
#endif
}

inline constexpr float kLog2E = std::numbers::log2e_v<float>;

CREDENT_INLINE Vec exp(Vec x) { return exp2(x * kLog2E); }

// For finite x, away from 0. On AVX-512, an estimate and a Newton step are faster than a division.
CREDENT_INLINE Vec reciprocal(Vec x) {
#if defined(__AVX512F__)
  const Vec estimate = _mm512_maskz_rcp14_ps(kAll, x);
  return _mm512_fmadd_ps(_mm512_fnmadd_ps(x, estimate, splat(1.0f)), estimate, estimate);
#else
  return 1.0f / x;
#endif
}

CREDENT_INLINE Vec sigmoid(Vec x) { return reciprocal(1.0f + exp2(x * -kLog2E)); }

// For x > 0, from the series of 2·atanh((m − 1)/(m + 1)) with the mantissa m in [√½, √2).
CREDENT_INLINE Vec log(Vec x) {
  constexpr auto kRootHalf = std::bit_cast<std::uint32_t>(std::numbers::sqrt2_v<float> / 2);
  const BitVec bits = std::bit_cast<BitVec>(x);
  const IntVec exponent = std::bit_cast<IntVec>(bits - kRootHalf) >> 23;
  const Vec mantissa = std::bit_cast<Vec>(bits - (std::bit_cast<BitVec>(exponent) << 23));
  const Vec ratio = (mantissa - 1.0f) / (mantissa + 1.0f);
  const Vec series =
      ratio * polynomial(ratio * ratio, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2.0f);
  const Vec nan_unless_finite = x * 0.0f;
  return __builtin_convertvector(exponent, Vec) * std::numbers::ln2_v<float> + series +
         nan_unless_finite;
}

template <int... Lane> CREDENT_INLINE Vec shuffle(Vec a, Vec b) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Lane...);
#else
  return __builtin_shuffle(a, b, IntVec{Lane...});
#endif
}

// Exchanges a's lanes where the bit `Stride` is set with b's where it is clear.
template <int Stride, int... Lane>
CREDENT_INLINE void exchange(Vec& a, Vec& b, std::integer_sequence<int, Lane...>) {
  const Vec first = shuffle<(Lane & Stride ? Lane - Stride + kLanes : Lane)...>(a, b);
  b = shuffle<(Lane & Stride ? Lane + kLanes : Lane + Stride)...>(a, b);
  a = first;
}

template <int Stride = 1> CREDENT_INLINE void transpose(Vec (&square)[kLanes]) {
  CREDENT_UNROLL
  for (int i = 0; i < kLanes; ++i)
    if (!(i & Stride))
      exchange<Stride>(square[i], square[i + Stride], std::make_integer_sequence<int, kLanes>{});
  if constexpr (2 * Stride < kLanes)
    transpose<2 * Stride>(square);
}

// Adds lanes `Stride` apart: a's sums land where that bit of the lane is clear, b's where it is
// set.
template <int Stride, int... Lane>
CREDENT_INLINE Vec fold(Vec a, Vec b, std::integer_sequence<int, Lane...>) {
  return shuffle<(Lane & Stride ? Lane + kLanes : Lane)...>(a, b) +
         shuffle<(Lane & Stride ? Lane - Stride + kLanes : Lane + Stride)...>(a, b);
}

// Lane i of the result is the sum of all the lanes of vectors[i], which are overwritten. Near lanes
// go first, since moves between a vector's halves are the slow ones.
template <int Stride = 1> CREDENT_INLINE Vec sum_each(Vec (&vectors)[kLanes]) {
  CREDENT_UNROLL
  for (int i = 0; i < kLanes; i += 2 * Stride)
    vectors[i] =
        fold<Stride>(vectors[i], vectors[i + Stride], std::make_integer_sequence<int, kLanes>{});
  if constexpr (2 * Stride == kLanes)
    return vectors[0];
  else
    return sum_each<2 * Stride>(vectors);
}

using Doubles = double __attribute__((vector_size(4 * kLanes)));
inline constexpr std::size_t kDoubleLanes = kLanes / 2;

// Sums in pairs, since on short vectors the latency of one long chain of additions would dominate.
template <std::size_t First = 0, std::size_t Count = kDoubleLanes>
CREDENT_INLINE double sum_lanes(Doubles x) {
  if constexpr (Count == 1)
    return x[First];
  else
    return sum_lanes<First, Count / 2>(x) + sum_lanes<First + Count / 2, Count / 2>(x);
}

using Halves = std::array<Doubles, 2>;
using HalfVec = float __attribute__((vector_size(2 * kLanes)));

CREDENT_INLINE Halves widen(Vec x) {
  HalfVec halves[2];
  std::memcpy(halves, &x, sizeof x);
  return {__builtin_convertvector(halves[0], Doubles), __builtin_convertvector(halves[1], Doubles)};
}

CREDENT_INLINE Vec narrow(const Halves& x) {
  const HalfVec halves[] = {__builtin_convertvector(x[0], HalfVec),
                            __builtin_convertvector(x[1], HalfVec)};
  return load<Vec>(halves);
}

CREDENT_INLINE double sum_of(Vec x) {
  const Halves halves = widen(x);
  return sum_lanes(halves[0] + halves[1]);
}

// Saturated units give subnormal gradients, on which x86 is a hundred times slower.
class FlushSubnormals {
#if defined(__SSE2__)
public:
  FlushSubnormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

private:
  static constexpr unsigned kFlushResults = 0x8000, kFlushOperands = 0x40;
  unsigned saved_ = _mm_getcsr();
#endif
};

} // namespace credent
