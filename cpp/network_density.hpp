// A network's posterior as a Density.
#pragma once

#include <memory>

#include "density.hpp"
#include "family.hpp"
#include "network.hpp"
#include "prior.hpp"
#include "team.hpp"

namespace credent {

// Threads take a shard each, and shards are summed in order, so the thread count changes nothing.
inline constexpr Index kShardTiles = 32;
inline constexpr Index kBatchTiles = 2;

class NetworkDensity final : public Density {
public:
  NetworkDensity(const Network& network, std::shared_ptr<const Family> family, Prior prior,
                 std::shared_ptr<const Dataset> data, int threads)
      : family_(std::move(family)), prior_(std::move(prior)), data_(std::move(data)),
        n_shards_((data_->targets.size() + kShardTiles - 1) / kShardTiles),
        parameters_(prior_.n_parameters()),
        workers_(std::max<Index>(1, std::min<Index>(threads, n_shards_)),
                 Worker{network, parameters_, 0, {}}),
        team_(static_cast<int>(workers_.size()), [this](int member) {
          evaluate_tiles((first_shard_ + member) * kShardTiles, kShardTiles, workers_[member]);
        }) {
    if (network.n_inputs() != data_->n_inputs || network.n_outputs() != family_->n_outputs() ||
        family_->n_targets() != data_->n_targets ||
        network.n_weights() + family_->n_parameters() != std::ssize(parameters_))
      throw std::invalid_argument("the network, family, prior and data differ in shape");
  }

  std::size_t dim() const override { return prior_.dim(); }

  // One of the data's weightings applies until another is named. A negative number names none.
  void use_weighting(Index weighting) {
    if (weighting >= data_->n_weightings)
      throw std::invalid_argument("the data have no such weighting");
    weighting_ = weighting;
  }

  double logp_and_grad(View position, std::span<double> gradient) override {
    prior_.parameters(position, parameters_);
    std::ranges::fill(gradient, 0.0);
    double logp = 0;
    for (first_shard_ = 0; first_shard_ < n_shards_; first_shard_ += std::ssize(workers_)) {
      team_.run();
      for (const Worker& worker :
           std::span(workers_).first(std::min(std::ssize(workers_), n_shards_ - first_shard_))) {
        logp += worker.log_likelihood;
        for (std::size_t i = 0; i < worker.gradient.size(); ++i)
          gradient[i] += worker.gradient[i];
      }
    }
    return logp + prior_.logp_and_grad(position, gradient);
  }

  std::size_t batches() const override {
    return (data_->targets.size() + kBatchTiles - 1) / kBatchTiles;
  }

  double estimate(View position, std::size_t batch, std::span<double> gradient) override {
    prior_.parameters(position, parameters_);
    evaluate_tiles(batch * kBatchTiles, kBatchTiles, workers_[0]);
    const auto weight = static_cast<double>(batches());
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      gradient[i] = weight * workers_[0].gradient[i];
    return weight * workers_[0].log_likelihood + prior_.logp_and_grad(position, gradient);
  }

private:
  struct Worker {
    Network network;
    std::vector<float> gradient;
    double log_likelihood;
    std::vector<Strip> inputs;
  };

  void evaluate_tiles(Index first, Index count, Worker& worker) const {
    [[maybe_unused]] const FlushSubnormals flush;
    const float* weights = parameters_.data();
    float* gradient = worker.gradient.data();
    const Index n_weights = worker.network.n_weights();
    const Index stop = std::min(first + count, data_->targets.size());
    std::ranges::fill(worker.gradient, 0.0f);
    worker.log_likelihood = 0;
    for (Index tile = first; tile < stop; ++tile) {
      Observations seen = data_->observations(tile);
      Strip reweighted;
      if (weighting_ >= 0) {
        const Strip& factors = (*data_->weightings)[tile][weighting_];
        for (Index v = 0; v < seen.vectors; ++v)
          reweighted[v] = seen.weights ? seen.weights[0][v] * factors[v] : factors[v];
        seen.weights = &reweighted;
      }
      const Strip* inputs = data_->inputs.tile(tile, worker.inputs);
      Strip* outputs = worker.network.forward(weights, inputs, seen.vectors);
      worker.log_likelihood +=
          family_->evaluate(outputs, seen, weights + n_weights, gradient + n_weights);
      worker.network.backward(weights, inputs, seen.vectors, gradient);
    }
  }

  std::shared_ptr<const Family> family_;
  Prior prior_;
  std::shared_ptr<const Dataset> data_;
  Index n_shards_, first_shard_ = 0, weighting_ = -1;
  std::vector<float> parameters_;
  std::vector<Worker> workers_;
  Team team_;
};

} // namespace credent
