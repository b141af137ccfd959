#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "families.hpp"
#include "network_density.hpp"

namespace credent {
namespace {

using Rows = nb::ndarray<const float, nb::ndim<2>, nb::device::cpu>;
using Fields = std::map<std::string, Rows>;

bool are_below(std::span<const std::int32_t> values, Index limit) {
  return std::ranges::all_of(values, [=](Index value) { return 0 <= value && value < limit; });
}

Dataset pack(const Fields& fields, const Matrix<const std::int32_t>& codes,
             const Array<const float>& centres, const Array<const std::int32_t>& order,
             bool copies) {
  const Index rows = fields.at("targets").shape(0), n_targets = fields.at("targets").shape(1);
  require(are_below(span_of(order), rows), "the order must list rows of the data");
  require(std::cmp_equal(codes.shape(0), rows) && are_below(span_of(codes), centres.size()) &&
              (codes.shape(1) > 0) == (centres.size() > 0),
          "the codes must name levels");
  require(fields.contains("known_variances") &&
              fields.contains("lower") == fields.contains("upper"),
          "a field of the data is missing");
  const auto columns = [&](const char* name, Index count, float padding = 0) -> Columns {
    const auto found = fields.find(name);
    if (found == fields.end())
      return {};
    const Rows& field = found->second;
    require(std::cmp_equal(field.shape(0), rows) && std::cmp_equal(field.shape(1), count) &&
                (count < 2 || field.stride(1) == 1),
            "the fields of the data differ in shape");
    return {field.data(), count, field.stride(0), padding};
  };
  return {{columns("inputs", fields.at("inputs").shape(1)),
           columns("targets", n_targets, std::numeric_limits<float>::quiet_NaN()),
           columns("known_variances", n_targets), columns("weights", 1),
           columns("lower", n_targets), columns("upper", n_targets),
           columns("log_exposure", n_targets)},
          {codes.data(), static_cast<Index>(codes.shape(1)), span_of(centres)},
          span_of(order),
          copies};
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
                          Array<const std::int64_t> parent, Array<const double> bends) {
        new (self) Prior(span_of(sd), span_of(group), span_of(parent), span_of(bends));
      });

  nb::class_<Dataset>(module, "Dataset")
      .def(
          "__init__",
          [](Dataset* self, const Fields& fields, Matrix<const std::int32_t> codes,
             Array<const float> centres, Array<const std::int32_t> order,
             bool copies) { new (self) Dataset(pack(fields, codes, centres, order, copies)); },
          // The arrays are borrowed, so they must not be temporary copies made by a type
          // conversion.
          nb::arg().noconvert(), nb::arg().noconvert(), nb::arg().noconvert(),
          nb::arg().noconvert(), nb::arg(), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(),
          nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>());

  nb::class_<NetworkDensity, Density>(module, "NetworkDensity")
      .def(nb::init<const Network&, std::shared_ptr<const Family>, Prior, std::vector<Index>,
                    std::shared_ptr<const Dataset>, int>());
}

} // namespace credent
