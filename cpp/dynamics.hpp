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

// A density under a metric. It counts evaluations, and now and then calls `poll`, which may throw.
class Landscape {
public:
  Landscape(Density& density, Metric metric, std::function<void()> poll)
      : density_(density), metric_(std::move(metric)), poll_(std::move(poll)) {}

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

  // These two leave the rest of the point stale.
  void drift(Point& point, View velocity, double time) {
    metric_.drift(point.position, velocity, time, point.position);
  }
  void estimate(Point& point, double uniform) {
    const auto batch = static_cast<std::size_t>(uniform * batches());
    point.logp = density_.estimate(point.position, batch, point.gradient);
    count(1 / batches());
  }

  double batches() const { return static_cast<double>(density_.batches()); }

  // In whole gradients, since the last call.
  double take_evaluations() { return std::round(std::exchange(evaluations_, 0)); }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPollInterval{50};

  void count(double evaluations) {
    evaluations_ += evaluations;
    if (++calls_ % 4 == 0 && Clock::now() > next_poll_) {
      poll_();
      next_poll_ = Clock::now() + kPollInterval;
    }
  }

  Density& density_;
  Metric metric_;
  std::function<void()> poll_;
  double evaluations_ = 0;
  unsigned calls_ = 0;
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
};

// A kind of dynamics is its kick, which returns the change in kinetic energy.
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

  static double kick(Vector& velocity, const Point& at, double time) {
    if (at.squared_force == 0)
      return 0;
    const double force = std::sqrt(at.squared_force),
                 freedom = static_cast<double>(velocity.size() - 1);
    // Dead against a strong force, the turned velocity would round to nothing.
    const double cosine = std::clamp(dot(velocity, at.force) / force, -1 + 1e-12, 1.0);
    const double delta = time * force / freedom, shortfall = -std::expm1(-delta), z = 1 - shortfall;
    // Half the length of the turned velocity is 1 + excess.
    const double excess = -(1 - cosine) * shortfall * (1 + z) / 2;
    const double keep = z / (1 + excess);
    const double turn = shortfall * (1 + z + cosine * shortfall) / (2 * (1 + excess) * force);
    for (std::size_t i = 0; i < velocity.size(); ++i)
      velocity[i] = keep * velocity[i] + turn * at.force[i];
    return freedom * (delta + std::log1p(excess));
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
