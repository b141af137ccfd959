// The non-centred prior that credent._models.Prior defines.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <stdexcept>

#include "vectors.hpp"

namespace credent {

// It remembers the scales from `parameters` to `logp_and_grad`, so each thread needs its own copy.
class Prior {
public:
  Prior(View sd, std::span<const std::int64_t> group, std::span<const std::int64_t> parent,
        View bends)
      : bends_(bends.begin(), bends.end()), scales_(parent.size() + 1, 1.0),
        scale_gradients_(parent.size() + 1) {
    if (group.size() != sd.size() || (!bends.empty() && bends.size() != 2 * sd.size()))
      throw std::invalid_argument("a prior needs a group for each parameter");
    // Scales are numbered from 1 here, and scale 0 is the constant 1.
    const auto checked = [](std::int64_t scale, std::size_t limit) {
      if (scale < -1 || scale >= static_cast<std::int64_t>(limit))
        throw std::invalid_argument("a prior refers to a scale that is not there");
      return static_cast<std::size_t>(scale + 1);
    };
    for (std::size_t i = 0; i < sd.size(); ++i) {
      if (i == 0 || group[i] != group[i - 1])
        runs_.push_back({i, 0, checked(group[i], parent.size())});
      ++runs_.back().size;
      precisions_.push_back(1 / (sd[i] * sd[i]));
      log_constant_ -= std::log(sd[i] * std::sqrt(2 * std::numbers::pi));
    }
    for (const std::int64_t scale : parent) {
      parents_.push_back(checked(scale, parents_.size()));
      log_constant_ += std::log(2 / std::numbers::pi) / 2;
    }
    own_scales_.resize(parent.size());
  }

  std::size_t n_parameters() const { return precisions_.size(); }
  std::size_t dim() const { return precisions_.size() + parents_.size(); }

  void parameters(View position, std::span<float> result) {
    for (std::size_t j = 0; j < parents_.size(); ++j) {
      own_scales_[j] = std::exp(position[n_parameters() + j]);
      scales_[j + 1] = own_scales_[j] * scales_[parents_[j]];
    }
    for (const Run run : runs_) {
      const double scale = scales_[run.scale];
      for (std::size_t i = run.start; i < run.start + run.size; ++i)
        result[i] = static_cast<float>(position[i] * scale);
    }
    for (std::size_t i = 0; i < n_bent(); ++i)
      result[i] *= static_cast<float>(linear(i) + square(i) * position[i]);
  }

  // `gradient` enters as the likelihood's, in the parameters, and leaves as the posterior's.
  double logp_and_grad(View position, std::span<double> gradient) {
    std::ranges::fill(scale_gradients_, 0.0);
    Doubles squares{};
    double logp = log_constant_;
    for (const Run run : runs_) {
      const double scale = scales_[run.scale];
      const std::size_t stop = run.start + run.size;
      bend_gradient(run, scale, position.data(), gradient.data(), scale_gradients_[run.scale]);
      std::size_t i = run.start;
      Doubles products{};
      for (; i + kDoubleLanes <= stop; i += kDoubleLanes) {
        const Doubles z = load<Doubles>(&position[i]), on_z = scale * load<Doubles>(&gradient[i]);
        const Doubles shrinkage = z * load<Doubles>(&precisions_[i]);
        products += on_z * z;
        squares += shrinkage * z;
        store(&gradient[i], on_z - shrinkage);
      }
      double on_scale = i > run.start ? sum_lanes(products) : 0;
      for (; i < stop; ++i) {
        const double z = position[i], on_z = scale * gradient[i], shrinkage = z * precisions_[i];
        on_scale += on_z * z;
        logp -= shrinkage * z / 2;
        gradient[i] = on_z - shrinkage;
      }
      scale_gradients_[run.scale] += on_scale;
    }
    logp -= sum_lanes(squares) / 2;
    const std::size_t n = n_parameters();
    for (std::size_t j = parents_.size(); j-- > 0;) {
      const double squared = own_scales_[j] * own_scales_[j];
      scale_gradients_[parents_[j]] += scale_gradients_[j + 1];
      gradient[n + j] = scale_gradients_[j + 1] + 1 - squared;
      logp += position[n + j] - squared / 2;
    }
    return logp;
  }

private:
  friend class LaneDensity;

  struct Run { // of neighbouring parameters under one scale
    std::size_t start, size, scale;
  };

  std::size_t n_bent() const { return bends_.size() / 2; }
  float linear(std::size_t i) const { return bends_[i]; }
  float square(std::size_t i) const { return bends_[n_bent() + i]; }

  // Takes the gradient through the bends. z times the result then counts each square twice.
  template <class T>
  void bend_gradient(Run run, T scale, const T* z, T* gradient, T& on_scale) const {
    for (std::size_t i = run.start; i < std::min(run.start + run.size, n_bent()); ++i) {
      on_scale -= scale * gradient[i] * square(i) * z[i] * z[i];
      gradient[i] *= linear(i) + 2 * square(i) * z[i];
    }
  }

  std::vector<float> bends_;
  std::vector<Run> runs_;
  std::vector<std::size_t> parents_;
  Vector precisions_, own_scales_, scales_, scale_gradients_;
  double log_constant_ = 0;
};

} // namespace credent
