#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <variant>

#include "bindings.hpp"
#include "descent.hpp"
#include "mini_batch.hpp"
#include "nuts.hpp"

namespace credent {
namespace {

nb::object copy_to_numpy(View values) {
  return nb::ndarray<nb::numpy, double>(const_cast<double*>(values.data()), {values.size()})
      .cast(nb::rv_policy::copy);
}

class PythonDensity final : public Density {
public:
  PythonDensity(nb::callable function, std::size_t dim)
      : function_(std::move(function)), dim_(dim) {}

  std::size_t dim() const override { return dim_; }

  double logp_and_grad(View position, std::span<double> gradient) override {
    const nb::gil_scoped_acquire acquire;
    const auto [logp, result] =
        nb::cast<std::pair<double, Array<const double>>>(function_(copy_to_numpy(position)));
    require(result.size() == dim_, "the gradient has the wrong size");
    std::ranges::copy(span_of(result), gradient.begin());
    return logp;
  }

private:
  nb::callable function_;
  std::size_t dim_;
};

using AnyTransition = std::variant<RandomWalk, AdjustedTrajectory<Hamiltonian>, Nuts,
                                   AdjustedTrajectory<Microcanonical>, MicrocanonicalLangevin,
                                   MiniBatchLangevin, Descent>;

AnyTransition transition_named(const std::string& name, bool mini_batch) {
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
  if (name == "descent")
    return Descent{};
  throw std::invalid_argument("unknown sampler " + name);
}

Vector copy_of(const Array<double>& array, std::size_t dim) {
  require(array.size() == dim, "a chain's arrays must have the density's dimension");
  return {array.data(), array.data() + dim};
}

using Axes = std::vector<std::pair<Matrix<const double>, Matrix<const double>>>;

Metric metric_of(const Array<const double>& scale, const Axes& axes, std::size_t dim) {
  Metric metric(span_of(scale), dim);
  for (const auto& [left, right] : axes) {
    require(left.shape(0) == left.shape(1) && right.shape(0) == right.shape(1),
            "axes must be square");
    metric.add_axes(span_of(left), left.shape(0), span_of(right), right.shape(0));
  }
  return metric;
}

// Python runs its signal handlers only when asked, so a long block asks.
std::function<void()> polling(nb::handle poll) {
  return [poll] {
    const nb::gil_scoped_acquire acquire;
    poll();
  };
}

// Updates the chain's arrays in place, fills a row of `draws` and `stats` per iteration, and
// returns the last log density. The columns of `stats` are credent._engines.chain.STATISTICS.
double advance(Density& density, const std::string& sampler, const Tuning& tuning,
               Array<const double> scale, const Axes& axes, double logp, Array<double> position,
               Array<double> gradient, Array<double> velocity,
               Array<std::uint64_t, nb::shape<4>> random_state, Matrix<double> draws,
               Array<double, nb::shape<-1, 5>> stats, Matrix<double> gradient_samples,
               nb::callable poll) {
  const std::size_t dim = density.dim();
  require(draws.shape(0) == stats.shape(0) && draws.shape(1) == dim &&
              gradient_samples.shape(1) == dim,
          "the outputs have the wrong shape");
  require(tuning.n_steps > 0 && tuning.memory_steps > 0 && tuning.max_depth > 0,
          "lengths must be positive");
  Chain chain{{copy_of(position, dim), copy_of(gradient, dim), logp, {}},
              copy_of(velocity, dim),
              Random(span_of(random_state).first<4>()),
              span_of(gradient_samples)};
  AnyTransition transition = transition_named(sampler, tuning.mini_batch);
  Landscape landscape(density, metric_of(scale, axes, dim), polling(poll));

  const nb::gil_scoped_release release;
  landscape.find_force(chain.point);
  for (std::size_t iteration = 0; iteration < draws.shape(0); ++iteration) {
    const Outcome outcome = std::visit(
        [&](Transition auto& step) { return step(landscape, chain, tuning); }, transition);
    const double row[] = {-chain.point.logp, outcome.acceptance, outcome.divergences,
                          landscape.take_evaluations(), outcome.energy_error};
    std::ranges::copy(row, &stats(iteration, 0));
    std::ranges::copy(chain.point.position, &draws(iteration, 0));
  }
  std::ranges::copy(chain.point.position, position.data());
  std::ranges::copy(chain.point.gradient, gradient.data());
  std::ranges::copy(chain.velocity, velocity.data());

  return chain.point.logp;
}

// One trajectory, in place, with no randomness. Returns its energy error.
template <class Dynamics>
double integrate(Density& density, Array<double> position, Array<double> velocity, double step_size,
                 std::int64_t n_steps, nb::callable poll) {
  const std::size_t dim = density.dim();
  const Vector identity(dim, 1.0);
  Landscape landscape(density, Metric(identity, dim), polling(poll));
  Point point{copy_of(position, dim), Vector(dim), 0, {}};
  Vector moving = copy_of(velocity, dim);
  landscape.evaluate(point);
  double error = 0;
  for (std::int64_t step = 0; step < n_steps && std::isfinite(error); ++step)
    error += leapfrog<Dynamics>(landscape, point, moving, step_size, point);
  std::ranges::copy(point.position, position.data());
  std::ranges::copy(moving, velocity.data());
  return error;
}

} // namespace

void bind_samplers(nb::module_& module) {
  nb::class_<Density>(module, "Density")
      .def("logp_and_grad", [](Density& self, Array<const double> position) {
        require(position.size() == self.dim(), "the position has the wrong size");
        Vector gradient(self.dim());
        const double logp = self.logp_and_grad(span_of(position), gradient);
        return std::pair(logp, copy_to_numpy(gradient));
      });
  nb::class_<PythonDensity, Density>(module, "PythonDensity")
      .def(nb::init<nb::callable, std::size_t>());
  nb::class_<Tuning>(module, "Tuning")
      .def(nb::init<double, double, bool, int, double, double, bool>());
  module.def("advance", advance);
  module.def("integrate_hamiltonian", integrate<Hamiltonian>);
  module.def("integrate_microcanonical", integrate<Microcanonical>);
}

} // namespace credent
