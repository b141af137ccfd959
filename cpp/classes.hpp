// The likelihoods for classification. A target is the index of its class.
#pragma once

#include <stdexcept>

#include "family.hpp"

namespace credent {

CREDENT_INLINE Vec log_sigmoid(Vec x) { return at_most(x, Vec{}) - log(1.0f + exp(-abs(x))); }

class Bernoulli final : public Family {
public:
  Index n_outputs() const override { return 1; }

  Vec evaluate(Strip* logits, Observations seen, const Vec*, Vec*) const override {
    Vec total{};
    for (Index v = 0; v < seen.vectors; ++v) {
      const Vec y = seen.targets[0][v], logit = logits[0][v];
      total += seen.weighted(0, v, y * logit + log_sigmoid(-logit));
      logits[0][v] = seen.weighted(0, v, y - sigmoid(logit));
    }
    return total;
  }
};

class Categorical final : public Family {
public:
  explicit Categorical(Index n_classes) : n_classes_(n_classes) {}

  Index n_outputs() const override { return n_classes_; }

  Vec evaluate(Strip* logits, Observations seen, const Vec*, Vec*) const override {
    Vec total{};
    for (Index v = 0; v < seen.vectors; ++v) {
      const Vec y = seen.targets[0][v];
      Vec highest = logits[0][v], chosen{}, sum{};
      for (Index k = 1; k < n_classes_; ++k)
        highest = at_least(highest, logits[k][v]);
      for (Index k = 0; k < n_classes_; ++k) {
        const Vec shifted = logits[k][v] - highest;
        chosen = y == static_cast<float>(k) ? shifted : chosen;
        sum += logits[k][v] = exp(shifted);
      }
      total += seen.weighted(0, v, chosen - log(sum));
      const Vec normaliser = 1.0f / sum;
      for (Index k = 0; k < n_classes_; ++k) {
        const Vec indicator = y == static_cast<float>(k) ? splat(1.0f) : Vec{};
        logits[k][v] = seen.weighted(0, v, indicator - logits[k][v] * normaliser);
      }
    }
    return total;
  }

private:
  Index n_classes_;
};

// With a and b the cutpoints around its class, minus the function, a row has the probability
// σ(b)·σ(−a)·(1 − exp(a − b)).
class Ordered final : public Family {
public:
  explicit Ordered(Index n_classes) : n_gaps_(n_classes - 2) {
    if (n_gaps_ < 1)
      throw std::invalid_argument("ordered classes must be at least three");
  }

  Index n_outputs() const override { return 1; }
  Index n_parameters() const override { return n_gaps_; }

  Vec evaluate(Strip* outputs, Observations seen, const Vec* log_gaps,
               Vec* gradient) const override {
    const auto gap = [&](Index k) { return kSpan / (n_gaps_ + 2.0f) * exp(log_gaps[k]); };
    Vec cutpoint{};
    for (Index k = 0; k < n_gaps_; ++k)
      cutpoint -= gap(k) / 2;
    Strip below = Strip::filled(-kNever), above = Strip::filled(kNever);
    for (Index k = 0; k <= n_gaps_; ++k) {
      for (Index v = 0; v < seen.vectors; ++v) {
        const Vec y = seen.targets[0][v];
        above[v] = y == static_cast<float>(k) ? cutpoint : above[v];
        below[v] = y == static_cast<float>(k + 1) ? cutpoint : below[v];
      }
      cutpoint += k < n_gaps_ ? gap(k) : Vec{};
    }

    // From here on, each strip holds the derivatives with respect to its cutpoints.
    Vec total{};
    for (Index v = 0; v < seen.vectors; ++v) {
      const Vec a = below[v] - outputs[0][v], b = above[v] - outputs[0][v];
      total += seen.weighted(0, v, log_sigmoid(b) + log_sigmoid(-a));
      below[v] = seen.weighted(0, v, -sigmoid(a));
      above[v] = seen.weighted(0, v, sigmoid(-b));
      outputs[0][v] = -below[v] - above[v];
    }

    // A gap pushes the cutpoints on either side of it apart, by half of its growth each.
    for (Index k = 0; k < n_gaps_; ++k) {
      const auto own = static_cast<float>(k + 1);
      Vec on_gap{}, members{};
      for (Index v = 0; v < seen.vectors; ++v) {
        const Vec y = seen.targets[0][v];
        on_gap += (y >= own ? above[v] : -above[v]) + (y > own ? below[v] : -below[v]);
        members += seen.weighted(0, v, y == own ? splat(1.0f) : Vec{});
      }
      const Vec width = gap(k), beyond = exp(-width);
      const Vec within = // 1 − beyond, which would cancel
          width < 0.2f ? width * polynomial(width, 1.0f / 120, -1.0f / 24, 1.0f / 6, -0.5f, 1.0f)
                       : 1.0f - beyond;
      total += members * log(within);
      gradient[k] += width * (on_gap / 2 + members * beyond / within);
    }
    return total;
  }

private:
  static constexpr float kSpan = 4.0f, kNever = 1e30f;
  Index n_gaps_;
};

} // namespace credent
