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

class NetworkDensity final : public Density {
public:
  // `network` has only the inputs that are not looked up. If any are, the kernel's parameters are
  // the prior's numbered `arrangement`: the network's, the family's, and then the lookups' table.
  NetworkDensity(const Network& network, std::shared_ptr<const Family> family, Prior prior,
                 std::vector<Index> arrangement, std::shared_ptr<const Dataset> data, int threads)
      : family_(std::move(family)), prior_(std::move(prior)), arrangement_(std::move(arrangement)),
        data_(std::move(data)), n_shards_((data_->n_tiles() + kShardTiles - 1) / kShardTiles),
        parameters_(prior_.n_parameters()), unarranged_(arrangement_.size()),
        workers_(std::max<Index>(1, std::min<Index>(threads, n_shards_)),
                 Worker{network, {data_->levels(), network.n_readers()}, parameters_, 0, {}, {}}),
        team_(static_cast<int>(workers_.size()), [this](int member) {
          evaluate_tiles((first_shard_ + member) * kShardTiles, kShardTiles, workers_[member]);
        }) {
    const Index size = std::ssize(parameters_), looked_up = workers_[0].lookups.n_weights();
    if (network.n_inputs() != data_->n_inputs() || network.n_outputs() != family_->n_outputs() ||
        family_->n_targets() != data_->n_targets() ||
        network.n_weights() + family_->n_parameters() + looked_up != size ||
        std::ssize(arrangement_) != (looked_up ? size : 0) ||
        std::ranges::any_of(arrangement_, [&](Index i) { return i < 0 || i >= size; }))
      throw std::invalid_argument("the network, family, prior and data differ in shape");
  }

  std::size_t dim() const override { return prior_.dim(); }

  double logp_and_grad(View position, std::span<double> gradient) override {
    set_parameters(position);
    std::ranges::fill(gradient, 0.0);
    double logp = 0;
    for (first_shard_ = 0; first_shard_ < n_shards_; first_shard_ += std::ssize(workers_)) {
      team_.run();
      for (const Worker& worker :
           std::span(workers_).first(std::min(std::ssize(workers_), n_shards_ - first_shard_))) {
        logp += worker.log_likelihood;
        add_gradient_of(worker, 1, gradient);
      }
    }
    return logp + prior_.logp_and_grad(position, gradient);
  }

  std::size_t batches() const override { return data_->n_tiles(); }

  double estimate(View position, std::size_t batch, std::span<double> gradient) override {
    set_parameters(position);
    std::ranges::fill(gradient, 0.0);
    evaluate_tiles(batch, 1, workers_[0]);
    const auto weight = static_cast<double>(batches());
    add_gradient_of(workers_[0], weight, gradient);
    return weight * workers_[0].log_likelihood + prior_.logp_and_grad(position, gradient);
  }

private:
  friend class LaneDensity;

  struct Worker {
    Network network;
    Lookups lookups;
    Aligned<float> gradient;
    double log_likelihood;
    std::vector<Strip> tile;
    std::vector<Vec> of_family; // its parameters, and then their gradient
  };

  void set_parameters(View position) {
    prior_.parameters(position, arrangement_.empty() ? parameters_ : unarranged_);
    for (std::size_t i = 0; i < arrangement_.size(); ++i)
      parameters_[i] = unarranged_[arrangement_[i]];
  }

  void add_gradient_of(const Worker& worker, double weight, std::span<double> gradient) const {
    if (arrangement_.empty())
      for (std::size_t i = 0; i < worker.gradient.size(); ++i)
        gradient[i] += weight * worker.gradient[i];
    for (std::size_t i = 0; i < arrangement_.size(); ++i)
      gradient[arrangement_[i]] += weight * worker.gradient[i];
  }

  void evaluate_tiles(Index first, Index count, Worker& worker) const {
    [[maybe_unused]] const FlushSubnormals flush;
    const float* weights = parameters_.data();
    float* gradient = worker.gradient.data();
    const Index family_at = worker.network.n_weights(),
                table_at = family_at + family_->n_parameters();
    const bool looks_up = !arrangement_.empty();
    std::ranges::fill(worker.gradient, 0.0f);
    worker.log_likelihood = 0;
    const Index n_own = family_->n_parameters();
    worker.of_family.assign(2 * n_own, Vec{});
    Vec *own = worker.of_family.data(), *on_own = own + n_own;
    for (Index i = 0; i < n_own; ++i)
      own[i] = splat(weights[family_at + i]);
    if (looks_up)
      worker.lookups.begin(weights + table_at);
    for (Index i = first; i < std::min(first + count, data_->n_tiles()); ++i) {
      const auto [inputs, seen, rows] = data_->tile(i, worker.tile);
      Strip* offsets = looks_up ? worker.lookups.forward(rows) : nullptr;
      Strip* outputs = worker.network.forward(weights, inputs, seen.vectors, offsets);
      worker.log_likelihood += sum_of(family_->evaluate(outputs, seen, own, on_own));
      worker.network.backward(weights, inputs, seen.vectors, gradient, offsets);
      if (looks_up)
        worker.lookups.backward(rows);
    }
    for (Index i = 0; i < n_own; ++i)
      gradient[family_at + i] = static_cast<float>(sum_of(on_own[i]));
    if (looks_up)
      worker.lookups.end(gradient + table_at);
  }

  std::shared_ptr<const Family> family_;
  Prior prior_;
  std::vector<Index> arrangement_;
  std::shared_ptr<const Dataset> data_;
  Index n_shards_, first_shard_ = 0;
  Aligned<float> parameters_, unarranged_;
  std::vector<Worker> workers_;
  Team team_;
};

} // namespace credent
