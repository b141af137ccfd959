// Each activation gives its value and derivative, or a way to get the derivative from the value.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <variant>

#include "simd.hpp"

namespace credent {

struct Activated {
  Vec value, slope;
};

// Such an activation stores no derivatives between the passes, which halves its use of the cache.
template <class A>
concept SlopeFromValue = requires(Vec value) {
  { A::times_slope(value, value) } -> std::same_as<Vec>;
};

struct Relu {
  CREDENT_INLINE static Vec value(Vec z) { return at_least(z, Vec{}); }
  CREDENT_INLINE static Vec times_slope(Vec x, Vec value) { return value > 0.0f ? x : Vec{}; }
};

struct Tanh {
  CREDENT_INLINE static Vec value(Vec z) {
    return 1.0f - 2.0f * reciprocal(1.0f + exp2(z * (2 * kLog2E)));
  }
  CREDENT_INLINE static Vec times_slope(Vec x, Vec value) { return x * (1.0f - value * value); }
};

struct Sigmoid {
  CREDENT_INLINE static Activated apply(Vec z) {
    const Vec value = sigmoid(z);
    return {value, value - value * value};
  }
};

struct Rbf {
  CREDENT_INLINE static Activated apply(Vec z) {
    const Vec value = exp(-z * z);
    return {value, -2.0f * z * value};
  }
};

struct Silu {
  CREDENT_INLINE static Activated apply(Vec z) {
    const Vec gate = sigmoid(z), value = z * gate;
    return {value, gate + value - value * gate};
  }
};

struct Gelu {
  // The normal CDF is Abramowitz and Stegun's formula 26.2.17, accurate to 7.5e-8.
  CREDENT_INLINE static Activated apply(Vec z) {
    const Vec density = 0.39894228f * exp(-0.5f * z * z);
    const Vec t = 1.0f / (1.0f + 0.2316419f * abs(z));
    const Vec tail =
        density * t *
        polynomial(t, 1.330274429f, -1.821255978f, 1.781477937f, -0.356563782f, 0.319381530f);
    const Vec gate = z > 0.0f ? 1.0f - tail : tail;
    return {z * gate, gate + z * density};
  }
};

// An activation whose function differs from unit to unit, in a repeating pattern.
template <class A>
concept ByUnit = A::kPeriod == 2 || A::kPeriod == 4;

// Even units are tanh, for steps and plateaus. Odd units are SiLU, which is unbounded above.
struct Mixed {
  static constexpr int kPeriod = 2;

  CREDENT_INLINE static Activated apply(Vec z, int place) {
    if (place % 2)
      return Silu::apply(z);
    const Vec value = Tanh::value(z);
    return {value, 1.0f - value * value};
  }
};

// Even units rise without limit, along a convex and a concave hyperbola in turn. Odd ones are SiLU.
struct Monotone {
  static constexpr int kPeriod = 4;

  CREDENT_INLINE static Activated apply(Vec z, int place) {
    if (place % 2)
      return Silu::apply(z);
    const float side = place ? -0.5f : 0.5f;
    const Vec root = sqrt(multiply_add(z, z, splat(1.0f)));
    // On the flat side, root − |z| would lose its digits to cancellation.
    const Vec steep = root + abs(z), height = side * z > 0.0f ? steep : 1.0f / steep;
    return {side * (height - 1.0f), 0.5f * height / root};
  }
};

using Activation = std::variant<Relu, Tanh, Sigmoid, Rbf, Silu, Gelu, Mixed, Monotone>;

inline Activation activation_named(const std::string& name) {
  if (name == "relu")
    return Relu{};
  if (name == "tanh")
    return Tanh{};
  if (name == "sigmoid")
    return Sigmoid{};
  if (name == "rbf")
    return Rbf{};
  if (name == "silu")
    return Silu{};
  if (name == "gelu")
    return Gelu{};
  if (name == "mixed")
    return Mixed{};
  if (name == "monotone")
    return Monotone{};
  throw std::invalid_argument("unknown activation " + name);
}

} // namespace credent
