// The integrators. Velocities live in whitened coordinates, where the metric is the identity.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>

#include "density.hpp"
#include "metric.hpp"

namespace credent {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Point {
  Vector position, gradient;
  double logp = 0;
  Vector force; // the gradient, whitened
  double squared_force = 0;

  bool is_finite() const { return std::isfinite(logp) && std::isfinite(squared_force); }
};

// Counts the steps, and now and then calls `poll`, which may throw to stop the run.
class Watch {
public:
  explicit Watch(std::function<void()> poll) : poll_(std::move(poll)) {}

  void tick() {
    if (--until_read_ > 0)
      return;
    // Reading the clock costs a tenth of a tiny step, so it is read about once a millisecond.
    const auto now = Clock::now();
    const bool is_quick = now - std::exchange(last_read_, now) < std::chrono::milliseconds(1);
    until_read_ = between_reads_ = is_quick ? std::min(2 * between_reads_, 64) : 1;
    if (now > next_poll_) {
      poll_();
      next_poll_ = Clock::now() + kPollInterval;
    }
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPollInterval{50};

  std::function<void()> poll_;
  int until_read_ = 1, between_reads_ = 1;
  Clock::time_point last_read_ = Clock::now(), next_poll_ = last_read_ + kPollInterval;
};

// A density under a metric. It counts evaluations.
class Landscape {
public:
  Landscape(Density& density, Metric metric, std::function<void()> poll)
      : density_(density), metric_(std::move(metric)), watch_(std::move(poll)) {}

  void use(Metric metric, Point& point) {
    metric_ = std::move(metric);
    find_force(point);
  }

  // `to` may be `from`.
  void move(const Point& from, View velocity, double time, Point& to) {
    metric_.drift(from.position, velocity, time, to.position);
    evaluate(to);
  }

  void evaluate(Point& point) {
    point.logp = density_.logp_and_grad(point.position, point.gradient);
    find_force(point);
    count(1);
  }

  void find_force(Point& point) {
    metric_.whiten(point.gradient, point.force);
    point.squared_force = dot(point.force, point.force);
  }

  // These two update part of the point, and leave the rest out of date.
  void drift(Point& point, View velocity, double time) {
    metric_.drift(point.position, velocity, time, point.position);
  }
  void estimate(Point& point, std::size_t batch) {
    point.logp = density_.estimate(point.position, batch % density_.batches(), point.gradient);
    count(1 / batches());
  }

  double batches() const { return static_cast<double>(density_.batches()); }

  // The cost since the last call, as a number of full gradients.
  double take_evaluations() { return std::exchange(evaluations_, 0); }

private:
  void count(double evaluations) {
    evaluations_ += evaluations;
    watch_.tick();
  }

  Density& density_;
  Metric metric_;
  Watch watch_;
  double evaluations_ = 0;
};

// Each kind of dynamics defines a velocity update (kick), which returns the change in kinetic
// energy.
struct Hamiltonian {
  static constexpr bool kUnitSpeed = false;

  static double kick(Vector& momentum, const Point& at, double time) {
    const double change = time * (dot(momentum, at.force) + time * at.squared_force / 2);
    add_scaled(momentum, time, at.force);
    return change;
  }
};

// Unit speed: the force only turns the velocity (Robnik et al., arXiv 2212.08549).
struct Microcanonical {
  static constexpr bool kUnitSpeed = true;

  // The velocity becomes keep·velocity + push·force.
  struct Turn {
    double keep, push, energy;
  };

  static Turn turn(double along_force, double squared_force, std::size_t dim, double time) {
    if (squared_force == 0)
      return {1, 0, 0};
    const double force = std::sqrt(squared_force), freedom = static_cast<double>(dim - 1);
    // Exactly opposite to a strong force, the turned velocity would round to zero.
    const double cosine = std::clamp(along_force / force, -1 + 1e-12, 1.0);
    const double delta = time * force / freedom, shortfall = -std::expm1(-delta), z = 1 - shortfall;
    // Half the length of the turned velocity is 1 + excess.
    const double excess = -(1 - cosine) * shortfall * (1 + z) / 2;
    return {z / (1 + excess), shortfall * (1 + z + cosine * shortfall) / (2 * (1 + excess) * force),
            freedom * (delta + std::log1p(excess))};
  }

  static double kick(Vector& velocity, const Point& at, double time) {
    const auto [keep, push, energy] =
        turn(dot(velocity, at.force), at.squared_force, velocity.size(), time);
    for (std::size_t i = 0; i < velocity.size(); ++i)
      velocity[i] = keep * velocity[i] + push * at.force[i];
    return energy;
  }
};

// One leapfrog step. Returns its energy error, which is infinite if anything is not finite.
template <class Dynamics>
double leapfrog(Landscape& landscape, const Point& from, Vector& velocity, double step_size,
                Point& to) {
  double error = from.logp + Dynamics::kick(velocity, from, step_size / 2);
  landscape.move(from, velocity, step_size, to);
  if (!to.is_finite())
    return kInfinity;
  error += Dynamics::kick(velocity, to, step_size / 2) - to.logp;
  return std::isfinite(error) ? error : kInfinity;
}

} // namespace credent
