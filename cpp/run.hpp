// Running and tuning chains, one iteration at a time.
#pragma once

#include <variant>

#include "lane_langevin.hpp"
#include "mini_batch.hpp"
#include "nuts.hpp"
#include "tuners.hpp"

namespace credent {

using AnyTransition =
    std::variant<RandomWalk, AdjustedTrajectory<Hamiltonian>, Nuts,
                 AdjustedTrajectory<Microcanonical>, MicrocanonicalLangevin, MiniBatchLangevin>;

inline AnyTransition transition_named(const std::string& name, bool mini_batch) {
  if (name == "random-walk")
    return RandomWalk{};
  if (name == "hmc")
    return AdjustedTrajectory<Hamiltonian>{};
  if (name == "nuts")
    return Nuts{};
  if (name == "mams")
    return AdjustedTrajectory<Microcanonical>{};
  if (name == "mclmc" && mini_batch)
    return MiniBatchLangevin{};
  if (name == "mclmc")
    return MicrocanonicalLangevin{};
  throw std::invalid_argument("unknown sampler " + name);
}

// One chain, under any sampler. It has the methods of LaneLangevin.
class LoneChain {
public:
  LoneChain(Density& density, const std::string& sampler, Chain& chain, std::function<void()> poll)
      : chain_(chain), landscape_(density, metric(), std::move(poll)),
        transition_(transition_named(sampler, chain.tuning.mini_batch)) {
    landscape_.find_force(chain.point);
  }

  void take_metric(std::size_t) { landscape_.use(metric(), chain_.point); }
  void write_back() const {}

  std::array<Outcome, 1> operator()() {
    Outcome outcome =
        std::visit([&](Transition auto& step) { return step(landscape_, chain_, chain_.tuning); },
                   transition_);
    outcome.gradients = landscape_.take_evaluations();
    return {outcome};
  }

private:
  Metric metric() const {
    return {chain_.tuning.scale, chain_.tuning.axes, chain_.velocity.size()};
  }

  Chain& chain_;
  Landscape landscape_;
  AnyTransition transition_;
};

// Runs the iteration of this number, from 0, and returns each chain's outcome over all its blocks.
// `tuner` is null after warm-up.
template <class Mover>
auto iterate(Mover& move, std::span<Chain> chains, const Tuner* tuner, Index iteration) {
  const Index blocks = tuner ? tuner->blocks() : 1;
  decltype(move()) totals{};
  for (Index block = 1; block <= blocks; ++block) {
    const auto outcomes = move();
    for (std::size_t i = 0; i < chains.size(); ++i) {
      const auto [acceptance, divergences, error, gradients] = outcomes[i];
      if (tuner && tuner->update(chains[i], outcomes[i], iteration * blocks + block))
        move.take_metric(i);
      totals[i].acceptance += acceptance / blocks;
      totals[i].divergences += divergences;
      totals[i].gradients += gradients;
      totals[i].energy_error =
          blocks == 1 ? error : std::hypot(totals[i].energy_error, error / std::sqrt(blocks));
    }
  }
  move.write_back();
  return totals;
}

} // namespace credent
