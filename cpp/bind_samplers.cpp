#include "chain_object.hpp"
#include "run.hpp"

namespace credent {
namespace {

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

// Python runs its signal handlers only when polled, so a long block must poll to notice Ctrl-C.
std::function<void()> polling(nb::handle poll) {
  return [poll] {
    const nb::gil_scoped_acquire acquire;
    poll();
  };
}

using Table = Array<double, nb::ndim<3>>;

// Moves the chains, and fills a row of `draws`, `stats` and perhaps `gradients` for each chain and
// iteration. It stops when they are full or after `seconds`, and returns the number of iterations.
// The columns of `stats` are credent._inference.engines.chain.STATISTICS.
std::size_t advance(const std::vector<Density*>& densities, const std::string& sampler,
                    bool in_lanes, const Tuner* tuner, nb::list chain_objects, Table draws,
                    Array<double, nb::shape<-1, -1, 5>> stats, Table gradients, double seconds,
                    nb::callable poll) {
  const std::size_t count = densities.size(), dim = draws.shape(2), most = draws.shape(1);
  require(count > 0 && (in_lanes || count == 1) && chain_objects.size() == count &&
              draws.shape(0) == count && stats.shape(0) == count && gradients.shape(0) == count &&
              stats.shape(1) == most && gradients.shape(2) == dim,
          "the outputs have the wrong shape");
  std::vector<Chain> chains;
  std::vector<NetworkDensity*> networks;
  for (Density* density : densities) {
    require(density && density->dim() == dim, "the outputs have the wrong shape");
    chains.push_back(read_chain(chain_objects[chains.size()], dim));
    networks.push_back(dynamic_cast<NetworkDensity*>(density));
    require(!in_lanes || (networks.back() && sampler == "mclmc"), "the lanes are for a network");
    const std::size_t samples = chains.back().tuning.gradient_samples;
    require(gradients.shape(1) == (samples ? samples : most * (tuner != nullptr)),
            "the outputs have the wrong shape");
  }
  const auto first = nb::cast<Index>(chain_objects[0].attr("iteration"));
  std::size_t done = 0;
  const auto run = [&](auto move) {
    const nb::gil_scoped_release release;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    for (; done < most && (done == 0 || std::chrono::steady_clock::now() < deadline); ++done) {
      const auto outcomes = iterate(move, chains, tuner, first + done);
      for (std::size_t i = 0; i < count; ++i) {
        const auto [acceptance, divergences, error, steps] = outcomes[i];
        const Point& point = chains[i].point;
        std::ranges::copy(std::array{-point.logp, acceptance, divergences, steps, error},
                          &stats(i, done, 0));
        std::ranges::copy(point.position, &draws(i, done, 0));
        if (!chains[i].gradient_samples.empty())
          std::ranges::copy(chains[i].gradient_samples, &gradients(i, 0, 0));
        else if (tuner)
          std::ranges::copy(point.gradient, &gradients(i, done, 0));
      }
    }
  };
  if (in_lanes)
    run(LaneLangevin(networks, chains, polling(poll)));
  else
    run(LoneChain(*densities[0], sampler, chains[0], polling(poll)));
  for (std::size_t i = 0; i < count; ++i)
    write_chain(chains[i], chain_objects[i], tuner);
  return done;
}

// The tuners, for an engine that takes the steps itself, as the PyTorch engine does.
void update(const Tuner& tuner, nb::handle chain_object, Array<const double, nb::shape<5>> stats,
            Matrix<const double> gradient_samples, Index done) {
  Chain chain = read_chain(chain_object, gradient_samples.shape(1));
  chain.gradient_samples.assign(gradient_samples.data(),
                                gradient_samples.data() + gradient_samples.size());
  tuner.update(chain, {stats(1), stats(2), stats(4)}, done);
  write_chain(chain, chain_object, true);
}

// One trajectory, in place, with no randomness. Returns its energy error.
template <class Dynamics>
double integrate(Density& density, Array<double> position, Array<double> velocity, double step_size,
                 std::int64_t n_steps, nb::callable poll) {
  const std::size_t dim = density.dim();
  const Vector identity(dim, 1.0);
  Landscape landscape(density, Metric(identity, {}, dim), polling(poll));
  require(position.size() == dim && velocity.size() == dim, "the arrays have the wrong size");
  Point point{{position.data(), position.data() + dim}, Vector(dim), 0, {}};
  Vector moving(velocity.data(), velocity.data() + dim);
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
  nb::class_<Tuner>(module, "Tuner")
      .def(nb::init<>())
      .def_prop_ro("blocks", &Tuner::blocks)
      .def("update", update);
  nb::class_<AcceptanceTuner, Tuner>(module, "AcceptanceTuner")
      .def(nb::init<double, Index, bool>());
  nb::class_<EnergyTuner, Tuner>(module, "EnergyTuner").def(nb::init<double>());
  nb::class_<PhaseTuner, Tuner>(module, "PhaseTuner")
      .def(nb::init<>())
      .def_rw("n_blocks", &PhaseTuner::n_blocks)
      .def_rw("first_block", &PhaseTuner::first_block)
      .def_rw("last_block", &PhaseTuner::last_block)
      .def_rw("target", &PhaseTuner::target)
      .def_rw("boost", &PhaseTuner::boost)
      .def_rw("cooling", &PhaseTuner::cooling)
      .def_rw("tunes_step", &PhaseTuner::tunes_step)
      .def_rw("tunes_metric", &PhaseTuner::tunes_metric)
      .def_rw("prior_precision", &PhaseTuner::prior_precision)
      .def_rw("n_moving", &PhaseTuner::n_moving);
  module.attr("LANES") = kLanes;
  module.def("energy_limit", energy_limit);
  module.def("advance", advance, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("integrate_hamiltonian", integrate<Hamiltonian>);
  module.def("integrate_microcanonical", integrate<Microcanonical>);
}

} // namespace credent
