// Converts between Python's Chain (credent._inference.engines.chain) and the core's. Arrays are
// replaced and never modified, so a shallow copy of a chain is not affected.
#pragma once

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "chain.hpp"

namespace credent {

template <class T = double>
nb::object copy_to_numpy(std::span<const std::type_identity_t<T>> values, std::size_t rows = 0) {
  const std::size_t shape[] = {rows, rows ? values.size() / rows : values.size()};
  return nb::ndarray<nb::numpy, T>(const_cast<T*>(values.data()), rows ? 2 : 1, shape + !rows)
      .cast(nb::rv_policy::copy);
}

template <class T = double> Aligned<T> copy_of(nb::handle object) {
  const auto array = nb::cast<Array<const T>>(object);
  return {array.data(), array.data() + array.size()};
}

inline Tuning read_tuning(nb::handle object) {
  const auto number = [&](const char* name) { return nb::cast<double>(object.attr(name)); };
  Tuning tuning{copy_of(object.attr("scale")),
                {},
                number("step_size"),
                number("n_steps"),
                number("jitter") != 0,
                nb::cast<int>(object.attr("max_depth")),
                number("memory_steps"),
                number("energy_limit"),
                nb::cast<Index>(object.attr("gradient_samples")),
                number("mini_batch") != 0};
  require(tuning.n_steps > 0 && tuning.memory_steps > 0 && tuning.max_depth > 0 &&
              tuning.gradient_samples >= 0,
          "lengths must be positive");
  for (const nb::handle pair : object.attr("axes")) {
    const nb::object left = pair[0], right = pair[1];
    const Index rows = nb::len(left), columns = nb::len(right);
    const Axes& axes = tuning.axes.emplace_back(Axes{rows, columns, copy_of(left), copy_of(right)});
    require(std::ssize(axes.left) == rows * rows && std::ssize(axes.right) == columns * columns,
            "axes must be square");
  }
  return tuning;
}

inline Chain read_chain(nb::handle object, std::size_t dim) {
  const auto state = copy_of<std::uint64_t>(object.attr("random_state"));
  require(state.size() == 4, "a random state has four words");
  Chain chain{{copy_of(object.attr("position")),
               copy_of(object.attr("gradient")),
               nb::cast<double>(object.attr("logp")),
               {}},
              copy_of(object.attr("velocity")),
              {{state[0], state[1], state[2], state[3]}},
              read_tuning(object.attr("tuning")),
              nb::cast<std::map<std::string, double>>(object.attr("notes")),
              copy_of(object.attr("moments")),
              nb::cast<std::size_t>(object.attr("batch")),
              {}};
  require(chain.point.position.size() == dim && chain.point.gradient.size() == dim &&
              chain.velocity.size() == dim,
          "a chain's arrays must have the density's dimension");
  chain.gradient_samples.resize(chain.tuning.gradient_samples * dim);
  return chain;
}

inline void write_chain(const Chain& chain, nb::handle object, bool was_tuned) {
  const std::size_t dim = chain.velocity.size();
  object.attr("position") = copy_to_numpy(chain.point.position);
  object.attr("gradient") = copy_to_numpy(chain.point.gradient);
  object.attr("logp") = chain.point.logp;
  object.attr("velocity") = copy_to_numpy(chain.velocity);
  object.attr("random_state") = copy_to_numpy<std::uint64_t>(chain.random.state);
  object.attr("batch") = chain.batch;
  if (!was_tuned)
    return;
  object.attr("notes") = chain.notes;
  object.attr("moments") = copy_to_numpy(chain.moments);
  const nb::object tuning = object.attr("tuning");
  tuning.attr("step_size") = chain.tuning.step_size;
  tuning.attr("energy_limit") = chain.tuning.energy_limit;
  if (chain.tuning.scale.size() == dim && !chain.moments.empty()) {
    nb::list pairs;
    for (const auto& [rows, columns, left, right] : chain.tuning.axes)
      pairs.append(nb::make_tuple(copy_to_numpy(left, rows), copy_to_numpy(right, columns)));
    tuning.attr("scale") = copy_to_numpy(chain.tuning.scale);
    tuning.attr("axes") = pairs;
  }
}

} // namespace credent
