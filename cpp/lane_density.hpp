// A network's posterior for several chains at once, one in each SIMD lane. With few rows this is
// faster than one row in each lane, since no sum crosses lanes and no lane is idle.
#pragma once

#include "network_density.hpp"

namespace credent {

using Lanes = std::vector<Vec>;

class LaneDensity {
public:
  // The densities may differ only in their rows. Spare lanes repeat the
  // last density.
  explicit LaneDensity(std::span<NetworkDensity* const> densities)
      : first_(*densities.front()), prior_(first_.prior_), network_(first_.workers_[0].network),
        parameters_(prior_.n_parameters()), scales_(prior_.scales_.size(), splat(1.0f)),
        own_scales_(prior_.parents_.size()), on_scales_(scales_.size()),
        precisions_(prior_.precisions_.begin(), prior_.precisions_.end()) {
    const Index width = first_.data_->n_strips();
    Index n_tiles = 0;
    for (const NetworkDensity* density : densities) {
      if (density->data_->n_strips() != width || !density->arrangement_.empty())
        throw std::invalid_argument("these chains cannot share the lanes");
      n_tiles = std::max(n_tiles, density->data_->n_tiles());
    }
    strips_.resize(n_tiles * kLanes * width);
    std::vector<Strip> scratch;
    for (Index lane = 0; lane < kLanes; ++lane) {
      const Dataset& data = *densities[std::min(lane, std::ssize(densities) - 1)]->data_;
      for (Index number = 0; number < n_tiles; ++number) {
        const Tile tile = data.tile(number, scratch);
        if (!tile.rows.empty())
          rows_ = std::max(rows_, number * kTileRows + std::ssize(tile.rows));
        Strip* strips = &strips_[number * kLanes * width];
        for (Index strip = 0; strip < width; ++strip)
          for (Index row = 0; row < kTileRows; ++row)
            strips[row / kTileVectors * width + strip][row % kTileVectors][lane] =
                tile.inputs[strip].data()[row];
      }
    }
  }

  // As Prior and NetworkDensity compute them, except that the log density omits the prior's
  // constant.
  Vec logp_and_grad(const Lanes& position, Lanes& gradient) {
    const std::size_t n = parameters_.size();
    for (std::size_t j = 0; j < own_scales_.size(); ++j) {
      own_scales_[j] = exp(position[n + j]);
      scales_[j + 1] = own_scales_[j] * scales_[prior_.parents_[j]];
    }
    for (const Prior::Run run : prior_.runs_)
      for (std::size_t i = run.start; i < run.start + run.size; ++i) {
        parameters_[i] = position[i] * scales_[run.scale];
        gradient[i] = Vec{};
      }
    for (std::size_t i = 0; i < prior_.n_bent(); ++i)
      parameters_[i] *= prior_.linear(i) + prior_.square(i) * position[i];

    Vec logp = log_likelihood(gradient.data());

    std::ranges::fill(on_scales_, Vec{});
    for (const Prior::Run run : prior_.runs_) {
      Vec on_scale{}, squares{};
      prior_.bend_gradient(run, scales_[run.scale], position.data(), gradient.data(), on_scale);
      for (std::size_t i = run.start; i < run.start + run.size; ++i) {
        const Vec on_z = scales_[run.scale] * gradient[i], shrinkage = precisions_[i] * position[i];
        on_scale += on_z * position[i];
        squares += shrinkage * position[i];
        gradient[i] = on_z - shrinkage;
      }
      on_scales_[run.scale] += on_scale;
      logp -= squares / 2;
    }
    for (std::size_t j = own_scales_.size(); j-- > 0;) {
      const Vec squared = own_scales_[j] * own_scales_[j];
      on_scales_[prior_.parents_[j]] += on_scales_[j + 1];
      gradient[n + j] = on_scales_[j + 1] + 1 - squared;
      logp += position[n + j] - squared / 2;
    }
    return logp;
  }

  double log_constant() const { return prior_.log_constant_; }

private:
  Vec log_likelihood(Vec* gradient) {
    const Dataset& data = *first_.data_;
    const Index family_at = network_.n_weights();
    Vec total{};
    for (Index first = 0; first < rows_; first += kTileVectors) {
      const Strip* inputs = &strips_[first / kTileVectors * data.n_strips()];
      const Index count = std::min<Index>(kTileVectors, rows_ - first);
      Strip* outputs = network_.forward(parameters_.data(), inputs, count, nullptr);
      total += first_.family_->evaluate(outputs, data.observations(inputs, count),
                                        parameters_.data() + family_at, gradient + family_at);
      network_.backward(parameters_.data(), inputs, count, gradient, nullptr);
    }
    return total;
  }

  const NetworkDensity& first_;
  const Prior& prior_;
  Network network_;
  Lanes parameters_, scales_, own_scales_, on_scales_;
  std::vector<float> precisions_;
  std::vector<Strip> strips_; // a vector holds one row of each chain
  Index rows_ = 0;
};

} // namespace credent
