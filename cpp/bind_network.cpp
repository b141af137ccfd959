#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "families.hpp"
#include "network_density.hpp"

namespace credent {
namespace {

using Fields = std::map<std::string, Matrix<const float>>;

Dataset pack(const Fields& fields, const Array<const std::int64_t>& order, bool borrowed) {
  const Matrix<const float>&inputs = fields.at("inputs"), &targets = fields.at("targets");
  const Index rows = inputs.shape(0), n_inputs = inputs.shape(1), n_targets = targets.shape(1);
  require(
      std::cmp_equal(order.size(), rows) &&
          std::ranges::all_of(span_of(order), [&](Index row) { return 0 <= row && row < rows; }),
      "the order must list rows of the data");
  const auto tiles = [&](const char* name, Index columns, float padding) -> std::optional<Tiles> {
    const auto field = fields.find(name);
    if (field == fields.end())
      return {};
    require(std::cmp_equal(field->second.shape(0), rows) &&
                std::cmp_equal(field->second.shape(1), columns),
            "the fields of the data differ in shape");
    return Tiles(field->second.data(), order.data(), rows, columns, padding);
  };
  require(fields.contains("lower") == fields.contains("upper"), "an interval has two ends");
  const Index n_weightings = fields.contains("weightings") ? fields.at("weightings").shape(1) : 0;
  return {n_inputs,
          n_targets,
          Inputs(inputs.data(), order.data(), rows, n_inputs, borrowed),
          tiles("targets", n_targets, std::numeric_limits<float>::quiet_NaN()).value(),
          tiles("known_variances", n_targets, 0).value(),
          tiles("weights", 1, 0),
          tiles("lower", n_targets, 0),
          tiles("upper", n_targets, 0),
          tiles("log_exposure", n_targets, 0),
          n_weightings,
          tiles("weightings", n_weightings, 0)};
}

} // namespace

void bind_network(nb::module_& module) {
  nb::class_<Network>(module, "Network")
      .def("__init__",
           [](Network* self, const std::vector<Index>& widths, const std::string& activation,
              bool trend) { new (self) Network(widths, activation_named(activation), trend); })
      .def("predict", [](Network& self, Matrix<const float> weights, Matrix<const float> inputs,
                         Array<float> outputs) {
        const Index draws = weights.shape(0), stride = weights.shape(1), rows = inputs.shape(0);
        require(stride >= self.n_weights() && std::cmp_equal(inputs.shape(1), self.n_inputs()) &&
                    std::cmp_equal(outputs.size(), draws * rows * self.n_outputs()),
                "the weights, inputs or outputs do not fit the network");
        const nb::gil_scoped_release release;
        predict(self, weights.data(), draws, stride, inputs.data(), rows, outputs.data());
      });

  nb::class_<Noise>(module, "Noise").def(nb::init<const std::string&, std::vector<float>, float>());
  nb::class_<Family>(module, "Family");
  module.def("value_family", value_family);
  module.def("class_family", class_family);

  nb::class_<Prior>(module, "Prior")
      .def("__init__", [](Prior* self, Array<const double> sd, Array<const std::int64_t> group,
                          Array<const std::int64_t> parent) {
        new (self) Prior(span_of(sd), span_of(group), span_of(parent));
      });

  nb::class_<Dataset>(module, "Dataset", nb::dynamic_attr())
      .def("__init__", [](Dataset* self, const Fields& fields, Array<const std::int64_t> order,
                          bool borrowed) { new (self) Dataset(pack(fields, order, borrowed)); });

  nb::class_<NetworkDensity, Density>(module, "NetworkDensity")
      .def(nb::init<const Network&, std::shared_ptr<const Family>, Prior,
                    std::shared_ptr<const Dataset>, int>())
      .def("use_weighting", &NetworkDensity::use_weighting);
}

} // namespace credent
