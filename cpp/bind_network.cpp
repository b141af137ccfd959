#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "network_density.hpp"

namespace credent {

void bind_network(nb::module_& module) {
  nb::class_<Network>(module, "Network")
      .def("__init__",
           [](Network* self, const std::vector<Index>& widths, const std::string& activation) {
             new (self) Network(widths, activation_named(activation));
           })
      .def("predict", [](Network& self, Matrix<const float> weights, Matrix<const float> inputs,
                         Array<float> outputs) {
        const Index draws = weights.shape(0), stride = weights.shape(1), rows = inputs.shape(0);
        require(stride >= self.n_weights() && std::cmp_equal(inputs.shape(1), self.n_inputs()) &&
                    std::cmp_equal(outputs.size(), draws * rows * self.n_outputs()),
                "the weights, inputs or outputs do not fit the network");
        const nb::gil_scoped_release release;
        predict(self, weights.data(), draws, stride, inputs.data(), rows, outputs.data());
      });

  nb::class_<Likelihood>(module, "Likelihood")
      .def(nb::init<const std::string&, Index, const std::string&, std::vector<float>>());

  nb::class_<Prior>(module, "Prior")
      .def("__init__", [](Prior* self, Array<const double> sd, Array<const std::int64_t> group,
                          Array<const std::int64_t> parent) {
        new (self) Prior(span_of(sd), span_of(group), span_of(parent));
      });

  nb::class_<Dataset>(module, "Dataset")
      .def("__init__", [](Dataset* self, Matrix<const float> inputs, Matrix<const float> targets,
                          Matrix<const float> variances) {
        require(inputs.shape(0) == targets.shape(0) && variances.size() == targets.size(),
                "inputs, targets and variances differ in shape");
        new (self) Dataset(inputs.data(), targets.data(), variances.data(), inputs.shape(0),
                           inputs.shape(1), targets.shape(1));
      });

  nb::class_<NetworkDensity, Density>(module, "NetworkDensity")
      .def(nb::init<const Network&, Likelihood, Prior, std::shared_ptr<const Dataset>, int>());
}

} // namespace credent
