// MicrocanonicalLangevin under a diagonal metric, in float32, for a chain in each vector lane.
#pragma once

#include "lane_density.hpp"
#include "transitions.hpp"

namespace credent {

class LaneLangevin {
public:
  LaneLangevin(std::span<NetworkDensity* const> densities, std::span<Chain> chains,
               std::function<void()> poll)
      : density_(densities), chains_(chains), watch_(std::move(poll)), dim_(densities[0]->dim()),
        scale_(dim_), velocity_(dim_), here_{Lanes(dim_), Lanes(dim_), {}}, next_(here_) {
    const Tuning& first = chains[0].tuning;
    for (const Chain& chain : chains)
      if (const Tuning& own = chain.tuning; own.scale.size() != dim_ || !own.axes.empty() ||
                                            own.mini_batch || own.n_steps != first.n_steps ||
                                            own.memory_steps != first.memory_steps ||
                                            chains.size() > kLanes)
        throw std::invalid_argument("these chains cannot share the lanes");
    for (std::size_t lane = 0; lane < chains.size(); ++lane) {
      to_lane(chains[lane].point.position, here_.position, lane);
      to_lane(chains[lane].point.gradient, here_.gradient, lane);
      here_.logp[lane] = static_cast<float>(chains[lane].point.logp - density_.log_constant());
      take_metric(lane);
    }
  }

  void take_metric(std::size_t lane) { to_lane(chains_[lane].tuning.scale, scale_, lane); }

  // Returns each chain's outcome of one transition. Positions and gradients are out of date until
  // `write_back`.
  std::array<Outcome, kLanes> operator()() {
    [[maybe_unused]] const FlushSubnormals flush;
    const Index steps = chains_[0].tuning.whole_steps();
    const Index interval = MicrocanonicalLangevin::refresh_interval(chains_[0].tuning);
    std::array<Guard, kLanes> guards;
    for (Index start = 0; start < steps; start += interval) {
      const Index stop = std::min(start + interval, steps);
      for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
        refresher_.refresh(chains_[lane], stop - start);
        to_lane(chains_[lane].velocity, velocity_, lane);
      }
      for (Index step = start; step < stop; ++step) {
        leapfrog(guards);
        for (std::size_t lane = 0; lane < chains_.size(); ++lane)
          if (chains_[lane].samples_at(step, steps)) {
            from_lane(here_.gradient, lane, chains_[lane].point.gradient);
            chains_[lane].sample_gradient(step, steps);
          }
      }
      for (std::size_t lane = 0; lane < chains_.size(); ++lane)
        from_lane(velocity_, lane, chains_[lane].velocity);
    }
    std::array<Outcome, kLanes> outcomes{};
    for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
      chains_[lane].point.logp = here_.logp[lane] + density_.log_constant();
      outcomes[lane] = guards[lane].outcome();
    }
    return outcomes;
  }

  void write_back() {
    for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
      from_lane(here_.position, lane, chains_[lane].point.position);
      from_lane(here_.gradient, lane, chains_[lane].point.gradient);
    }
  }

private:
  struct Points {
    Lanes position, gradient;
    Vec logp;
  };

  void leapfrog(std::array<Guard, kLanes>& guards) {
    Vec time{}, errors = here_.logp;
    for (std::size_t lane = 0; lane < chains_.size(); ++lane)
      time[lane] = static_cast<float>(guards[lane].brake * chains_[lane].tuning.step_size);
    Vec kinetic = kick(here_, time / 2);
    for (std::size_t i = 0; i < dim_; ++i)
      next_.position[i] = here_.position[i] + time * scale_[i] * velocity_[i];
    next_.logp = density_.logp_and_grad(next_.position, next_.gradient);
    kinetic += kick(next_, time / 2);
    errors = errors - next_.logp + kinetic;
    std::swap(here_, next_);
    for (std::size_t lane = 0; lane < chains_.size(); ++lane)
      if (!guards[lane].keeps(errors[lane], chains_[lane].tuning.energy_limit))
        undo(lane);
    watch_.tick();
  }

  // Returns the change in kinetic energy, which is not finite unless the force is.
  Vec kick(const Points& at, Vec time) {
    Vec along[2] = {}, squared[2] = {}, keep{}, push{}, energy{};
    const auto add = [&](std::size_t i, int part) {
      const Vec force = scale_[i] * at.gradient[i];
      along[part] += force * velocity_[i];
      squared[part] += force * force;
    };
    for (std::size_t i = dim_ % 2; i < dim_; i += 2)
      add(i, 0), add(i + 1, 1);
    if (dim_ % 2)
      add(0, 0);
    const Vec alongs = along[0] + along[1], squares = squared[0] + squared[1];
    for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
      const auto turn = Microcanonical::turn(alongs[lane], squares[lane], dim_, time[lane]);
      keep[lane] = static_cast<float>(turn.keep);
      push[lane] = static_cast<float>(turn.push);
      energy[lane] = static_cast<float>(turn.energy);
    }
    for (std::size_t i = 0; i < dim_; ++i)
      velocity_[i] = keep * velocity_[i] + push * (scale_[i] * at.gradient[i]);
    return energy;
  }

  void undo(std::size_t lane) {
    for (std::size_t i = 0; i < dim_; ++i) {
      here_.position[i][lane] = next_.position[i][lane];
      here_.gradient[i][lane] = next_.gradient[i][lane];
    }
    here_.logp[lane] = next_.logp[lane];
    draw_velocity<Microcanonical>(chains_[lane]);
    to_lane(chains_[lane].velocity, velocity_, lane);
  }

  static void to_lane(View values, Lanes& lanes, std::size_t lane) {
    float* const to = reinterpret_cast<float*>(lanes.data()) + lane;
    for (std::size_t i = 0; i < values.size(); ++i)
      to[i * kLanes] = static_cast<float>(values[i]);
  }

  static void from_lane(const Lanes& lanes, std::size_t lane, Vector& values) {
    const float* const from = reinterpret_cast<const float*>(lanes.data()) + lane;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = from[i * kLanes];
  }

  LaneDensity density_;
  std::span<Chain> chains_;
  Watch watch_;
  std::size_t dim_;
  Lanes scale_, velocity_;
  Points here_, next_;
  MicrocanonicalLangevin refresher_;
};

} // namespace credent
