// Log likelihoods of a tile, as credent._model.Likelihood defines them.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "tiles.hpp"

namespace credent {

inline constexpr float kStudentDof = 4.0f, kNoiseFloor = 1e-4f, kNoiseCeiling = 10.0f;

// A NaN target is a gap, or the padding of the last tile, and counts for nothing.
struct Observations {
  const Strip *targets, *known_variances;
  Index vectors;
};

class Likelihood {
public:
  Likelihood(const std::string& family, Index n_functions, const std::string& noise,
             std::vector<float> noise_unit)
      : family_(family_named(family)), n_functions_(n_functions),
        constant_noise_(noise == "constant"), varying_noise_(noise == "varying"),
        noise_unit_(std::move(noise_unit)) {
    if (std::ssize(noise_unit_) != (is_regression() ? n_functions : 0) ||
        is_regression() == (noise == "none"))
      throw std::invalid_argument("a regression, and only a regression, has a noise per target");
  }

  Index n_outputs() const { return n_functions_ * (varying_noise_ ? 2 : 1); }
  Index n_targets() const { return is_regression() ? n_functions_ : 1; }
  Index n_parameters() const { return constant_noise_ ? n_functions_ : 0; }

  // Replaces `outputs` with the gradient with respect to them, and adds to that of `parameters`.
  double evaluate(Strip* outputs, Observations seen, const float* parameters,
                  float* gradient) const {
    switch (family_) {
    case Family::gaussian: return regression<Gaussian>(outputs, seen, parameters, gradient);
    case Family::student: return regression<Student>(outputs, seen, parameters, gradient);
    case Family::bernoulli: return bernoulli(outputs[0], seen);
    default: return categorical(outputs, seen);
    }
  }

private:
  enum class Family { gaussian, student, bernoulli, categorical };

  static Family family_named(const std::string& name) {
    if (name == "gaussian")
      return Family::gaussian;
    if (name == "student")
      return Family::student;
    if (name == "bernoulli")
      return Family::bernoulli;
    if (name == "categorical")
      return Family::categorical;
    throw std::invalid_argument("unknown likelihood " + name);
  }

  bool is_regression() const { return family_ == Family::gaussian || family_ == Family::student; }

  // Unit-variance densities of the squared residual z². The weight is −2·d(log density)/d(z²).
  struct Gaussian {
    static Vec log_density(Vec z2) { return -0.5f * z2 - 0.91893853f; }
    static Vec weight(Vec) { return splat(1.0f); }
  };

  struct Student {
    static constexpr float kLogPeak = -0.63425566f; // of Γ(5/2)/(Γ(2)·√(2π))
    static_assert(kStudentDof == 4);
    static Vec log_density(Vec z2) {
      return kLogPeak - (kStudentDof + 1) / 2 * log(1.0f + z2 / (kStudentDof - 2));
    }
    static Vec weight(Vec z2) { return (kStudentDof + 1) / (kStudentDof - 2 + z2); }
  };

  template <class Residual>
  double regression(Strip* outputs, Observations seen, const float* parameters,
                    float* gradient) const {
    PreciseSum total;
    for (Index target = 0; target < n_functions_; ++target) {
      const float unit = noise_unit_[target];
      PreciseSum constant_gradient;
      for (Index v = 0; v < seen.vectors; ++v) {
        Vec sd = splat(unit), sd_slope{};
        if (constant_noise_ || varying_noise_) {
          const Vec raw =
              varying_noise_ ? outputs[n_functions_ + target][v] : splat(parameters[target]);
          const Vec gate = sigmoid(raw - std::log(kNoiseCeiling));
          sd = unit * (kNoiseFloor + kNoiseCeiling * gate);
          sd_slope = unit * kNoiseCeiling * gate * (1.0f - gate);
        }
        const Vec y = seen.targets[target][v], residual = y - outputs[target][v];
        const Vec variance = sd * sd + seen.known_variances[target][v], precision = 1.0f / variance;
        const Vec z2 = residual * precision * residual, weight = Residual::weight(z2);
        total.add(if_seen(y, Residual::log_density(z2) - 0.5f * log(variance)));
        outputs[target][v] = if_seen(y, weight * residual * precision);
        const Vec raw_gradient = if_seen(y, (weight * z2 - 1.0f) * (precision * sd * sd_slope));
        if (varying_noise_)
          outputs[n_functions_ + target][v] = raw_gradient;
        else if (constant_noise_)
          constant_gradient.add(raw_gradient);
      }
      if (constant_noise_)
        gradient[target] += static_cast<float>(constant_gradient.total());
    }
    return total.total();
  }

  static double bernoulli(Strip& logits, Observations seen) {
    PreciseSum total;
    for (Index v = 0; v < seen.vectors; ++v) {
      const Vec y = seen.targets[0][v], logit = logits[v];
      total.add(if_seen(y, y * logit - at_least(logit, Vec{}) - log(1.0f + exp(-abs(logit)))));
      logits[v] = if_seen(y, y - sigmoid(logit));
    }
    return total.total();
  }

  double categorical(Strip* logits, Observations seen) const {
    PreciseSum total;
    for (Index v = 0; v < seen.vectors; ++v) {
      const Vec y = seen.targets[0][v];
      Vec highest = logits[0][v], chosen{}, sum{};
      for (Index k = 1; k < n_functions_; ++k)
        highest = at_least(highest, logits[k][v]);
      for (Index k = 0; k < n_functions_; ++k) {
        const Vec shifted = logits[k][v] - highest;
        chosen = y == static_cast<float>(k) ? shifted : chosen;
        sum += logits[k][v] = exp(shifted);
      }
      total.add(if_seen(y, chosen - log(sum)));
      const Vec normaliser = 1.0f / sum;
      for (Index k = 0; k < n_functions_; ++k) {
        const Vec indicator = y == static_cast<float>(k) ? splat(1.0f) : Vec{};
        logits[k][v] = if_seen(y, indicator - logits[k][v] * normaliser);
      }
    }
    return total.total();
  }

  static Vec if_seen(Vec target, Vec value) { return target == target ? value : Vec{}; }

  Family family_;
  Index n_functions_;
  bool constant_noise_, varying_noise_;
  std::vector<float> noise_unit_;
};

} // namespace credent
