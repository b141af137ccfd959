// A tile's forward and backward pass through a fully connected network.
#pragma once

#include <stdexcept>
#include <vector>

#include "activations.hpp"
#include "products.hpp"

namespace credent {

// It owns the activations between the two passes, so each thread needs its own copy.
class Network {
public:
  // With a `trend`, the last layer reads the inputs too, after the hidden units.
  Network(const std::vector<Index>& widths, Activation activation, bool trend)
      : activation_(activation) {
    if (widths.size() < (trend ? 3 : 2) || std::ranges::min(widths) < 1)
      throw std::invalid_argument("a network needs inputs, outputs and positive widths");
    Index fan_in = widths[0];
    for (std::size_t i = 1; i < widths.size(); ++i) {
      const Index fan_out = widths[i], passed_on = trend && i + 2 == widths.size() ? widths[0] : 0;
      layers_.push_back({fan_in, fan_out, passed_on, n_weights_,
                         std::vector(fan_out + passed_on + 1, Strip::filled(1.0f)),
                         std::vector<Strip>(fan_out),
                         std::vector<float>(fan_out + passed_on + kLanes)});
      n_weights_ += (fan_in + 1) * fan_out;
      fan_in = fan_out + passed_on;
    }
  }

  Index n_weights() const { return n_weights_; }
  Index n_inputs() const { return layers_.front().fan_in; }
  Index n_outputs() const { return layers_.back().fan_out; }

  // Returns the outputs. Before `backward`, the caller overwrites them with their gradients.
  Strip* forward(const float* weights, const Strip* inputs, Index vectors) {
    const Strip* const first_inputs = inputs;
    for (Layer& layer : layers_) {
      const float* first = weights + layer.offset;
      const Weights matrix{first,
                           layer.fan_in,
                           layer.fan_out,
                           layer.fan_out,
                           1,
                           first + layer.fan_in * layer.fan_out};
      Strip* values = layer.values.data();
      if (&layer == &layers_.back())
        multiply(matrix, inputs, vectors, Store{values});
      else
        std::visit(
            [&]<class A>(A) {
              multiply(matrix, inputs, vectors, Activate<A>{values, layer.slopes.data()});
            },
            activation_);
      for (Index input = 0; input < layer.passed_on; ++input)
        std::copy_n(first_inputs[input].vectors, vectors, values[layer.fan_out + input].vectors);
      inputs = values;
    }
    return layers_.back().values.data();
  }

  // Adds this tile's share to `gradient`.
  void backward(const float* weights, const Strip* inputs, Index vectors, float* gradient) {
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
      const Layer& layer = layers_[i];
      const Strip* deltas = layer.values.data();
      const Strip* in = i > 0 ? layers_[i - 1].values.data() : inputs;
      add_gradient(in, layer.fan_in + 1, deltas, layer.fan_out, vectors, gradient + layer.offset);
      if (i == 0)
        break;
      Layer& below = layers_[i - 1];
      const Weights transposed{weights + layer.offset, layer.fan_out, 1,
                               below.fan_out,          layer.fan_out, nullptr};
      std::visit(
          [&]<class A>(A) {
            multiply(transposed, deltas, vectors,
                     ChainRule<A>{below.values.data(), below.slopes.data()});
          },
          activation_);
    }
  }

  // One row's outputs, with the units across the lanes. They equal `forward`'s to the last bit.
  const float* forward_row(const float* weights, const float* inputs) {
    const float* sources = inputs;
    for (Layer& layer : layers_) {
      float* units = layer.row.data();
      multiply_row(weights + layer.offset, sources, layer.fan_in, units, layer.fan_out);
      if (&layer != &layers_.back())
        std::visit([&]<class A>(A) { activate_row<A>(units, layer.fan_out); }, activation_);
      std::copy_n(inputs, layer.passed_on, units + layer.fan_out);
      sources = units;
    }
    return sources;
  }

private:
  struct Layer {
    Index fan_in, fan_out, passed_on, offset;
    // Then the inputs passed on, and a strip of ones. The backward pass replaces them with deltas.
    std::vector<Strip> values;
    std::vector<Strip> slopes;
    std::vector<float> row; // with a vector to spare
  };

  template <class A> static void activate_row(float* units, Index count) {
    static constexpr std::int32_t kIsOdd[] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
    for (Index unit = 0; unit < count; unit += kLanes) {
      const Vec sums = load<Vec>(units + unit);
      if constexpr (SlopeFromValue<A>)
        store(units + unit, A::value(sums));
      else if constexpr (std::same_as<A, Mixed>)
        store(units + unit,
              load<IntVec>(kIsOdd) != 0 ? A::apply(sums, true).value : A::apply(sums, false).value);
      else
        store(units + unit, A::apply(sums).value);
    }
  }

  template <class A> struct Activate {
    Strip *values, *slopes;
    CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
      if constexpr (SlopeFromValue<A>) {
        values[unit][vector] = A::value(sum);
      } else {
        Activated result;
        if constexpr (std::same_as<A, Mixed>)
          result = A::apply(sum, unit % 2);
        else
          result = A::apply(sum);
        values[unit][vector] = result.value;
        slopes[unit][vector] = result.slope;
      }
    }
  };

  template <class A> struct ChainRule {
    Strip *values, *slopes;
    CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
      if constexpr (SlopeFromValue<A>)
        values[unit][vector] = A::times_slope(sum, values[unit][vector]);
      else
        values[unit][vector] = sum * slopes[unit][vector];
    }
  };

  Activation activation_;
  Index n_weights_ = 0;
  std::vector<Layer> layers_;
};

// Fills outputs (draw, row, output) from weights (draw, stride) and inputs (row, input).
inline void predict(Network& network, const float* weights, Index draws, Index stride,
                    const float* inputs, Index rows, float* outputs) {
  [[maybe_unused]] const FlushSubnormals flush;
  const Index n_inputs = network.n_inputs(), n_outputs = network.n_outputs();
  if (rows == 1) {
    for (Index draw = 0; draw < draws; ++draw)
      std::copy_n(network.forward_row(weights + draw * stride, inputs), n_outputs,
                  outputs + draw * n_outputs);
    return;
  }
  for (Index first = 0; first < rows; first += kTileRows) {
    const Index count = std::min<Index>(kTileRows, rows - first);
    const Tiles tile = Tiles::of_inputs(inputs + first * n_inputs, count, n_inputs);
    for (Index draw = 0; draw < draws; ++draw) {
      Strip* values = network.forward(weights + draw * stride, tile[0], tile.vectors_in(0));
      float* destination = outputs + (draw * rows + first) * n_outputs;
      for (Index output = 0; output < n_outputs; ++output)
        for (Index row = 0; row < count; ++row)
          destination[row * n_outputs + output] = values[output].data()[row];
    }
  }
}

} // namespace credent
