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
        scale_(dim_), velocity_(dim_), here_{Lanes(dim_), Lanes(dim_), {}}, next_(here_),
        normals_((dim_ + 1) / 2) {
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
      to_lane(chains[lane].velocity, velocity_, lane);
      here_.logp[lane] = static_cast<float>(chains[lane].point.logp - density_.log_constant());
      take_metric(lane);
    }
  }

  // A diagonal metric's axes never change, so the velocity needs no conversion.
  void take_metric(std::size_t lane) { to_lane(chains_[lane].tuning.scale, scale_, lane); }

  // Returns each chain's outcome of one transition. Positions, gradients and velocities are out of
  // date until `write_back`.
  std::array<Outcome, kLanes> operator()() {
    [[maybe_unused]] const FlushSubnormals flush;
    const Index steps = chains_[0].tuning.whole_steps();
    const Index interval = MicrocanonicalLangevin::refresh_interval(chains_[0].tuning);
    std::array<Guard, kLanes> guards;
    for (Index start = 0; start < steps; start += interval) {
      const Index stop = std::min(start + interval, steps);
      refresh(stop - start);
      for (Index step = start; step < stop; ++step) {
        leapfrog(guards);
        for (std::size_t lane = 0; lane < chains_.size(); ++lane)
          if (chains_[lane].samples_at(step, steps)) {
            from_lane(here_.gradient, lane, chains_[lane].point.gradient);
            chains_[lane].sample_gradient(step, steps);
          }
      }
      for (std::size_t i = 0; i < dim_; ++i)
        velocity_[i] = kicked(i);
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
      from_lane(velocity_, lane, chains_[lane].velocity);
    }
  }

private:
  struct Points {
    Lanes position, gradient;
    Vec logp;
  };

  // The velocity is keep·velocity_ + push·force. Kicks only change these numbers, which saves a
  // pass over the coordinates for each.
  struct Kicks {
    Vec keep, push, along_force, squared_force;
  };

  CREDENT_INLINE Vec kicked(std::size_t i) const {
    return kicks_.keep * velocity_[i] + kicks_.push * (scale_[i] * here_.gradient[i]);
  }

  // As MicrocanonicalLangevin::refresh does it.
  void refresh(Index steps) {
    Vec sd{}, squares{};
    for (std::size_t lane = 0; lane < chains_.size(); ++lane)
      sd[lane] = static_cast<float>(MicrocanonicalLangevin::noise_sd(chains_[lane], steps));
    const std::size_t pairs = (dim_ + 1) / 2;
    for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
      Random random = chains_[lane].random;
      for (NormalPairs& normals : normals_)
        normals.draw(lane, random);
      chains_[lane].random = random;
    }
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const auto noise = normals_[pair].values();
      for (std::size_t i = pair, which = 0; i < dim_; i += pairs, ++which) {
        velocity_[i] += sd * noise[which];
        squares += velocity_[i] * velocity_[i];
      }
    }
    kicks_ = without_kicks();
    kicks_.keep = 1.0f / sqrt(squares);
    kicks_.along_force *= kicks_.keep;
  }

  void leapfrog(std::array<Guard, kLanes>& guards) {
    Vec time{};
    for (std::size_t lane = 0; lane < chains_.size(); ++lane)
      time[lane] = static_cast<float>(guards[lane].brake * chains_[lane].tuning.step_size);
    Vec kinetic = kick(time / 2);
    for (std::size_t i = 0; i < dim_; ++i) {
      const Vec velocity = velocity_[i] = kicked(i);
      next_.position[i] = here_.position[i] + time * scale_[i] * velocity;
    }
    next_.logp = density_.logp_and_grad(next_.position, next_.gradient);
    std::swap(here_, next_);
    kicks_ = without_kicks();
    kinetic += kick(time / 2);
    const Vec errors = next_.logp - here_.logp + kinetic;
    for (std::size_t lane = 0; lane < chains_.size(); ++lane)
      if (!guards[lane].keeps(errors[lane], chains_[lane].tuning.energy_limit))
        undo(lane);
    watch_.tick();
  }

  Kicks without_kicks() const {
    Vec along[2] = {}, squared[2] = {};
    const auto add = [&](std::size_t i, int part) {
      const Vec force = scale_[i] * here_.gradient[i];
      along[part] += force * velocity_[i];
      squared[part] += force * force;
    };
    for (std::size_t i = dim_ % 2; i < dim_; i += 2)
      add(i, 0), add(i + 1, 1);
    if (dim_ % 2)
      add(0, 0);
    return {splat(1.0f), Vec{}, along[0] + along[1], squared[0] + squared[1]};
  }

  // Returns the change in kinetic energy, which is not finite unless the force is.
  Vec kick(Vec time) {
    Vec keep{}, push{}, energy{};
    const auto [kept, pushed, along, squared] = kicks_;
    for (std::size_t lane = 0; lane < chains_.size(); ++lane) {
      const auto turn = Microcanonical::turn(along[lane], squared[lane], dim_, time[lane]);
      keep[lane] = static_cast<float>(turn.keep);
      push[lane] = static_cast<float>(turn.push);
      energy[lane] = static_cast<float>(turn.energy);
    }
    kicks_ = {keep * kept, keep * pushed + push, keep * along + push * squared, squared};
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
    const Kicks afresh = without_kicks();
    for (Vec Kicks::* field :
         {&Kicks::keep, &Kicks::push, &Kicks::along_force, &Kicks::squared_force})
      (kicks_.*field)[lane] = (afresh.*field)[lane];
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
  Kicks kicks_{};
  std::vector<NormalPairs> normals_;
};

} // namespace credent
