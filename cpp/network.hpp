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
      : activation_(activation), trend_(trend) {
    if (widths.size() < (trend ? 3 : 2) || widths[0] < 0 ||
        *std::min_element(widths.begin() + 1, widths.end()) < 1)
      throw std::invalid_argument("a network needs outputs and positive widths");
    for (std::size_t i = 1; i < widths.size(); ++i) {
      const Index fan_in = widths[i - 1], fan_out = widths[i];
      const Index skipping = trend && i + 1 == widths.size() ? widths[0] : 0;
      layers_.push_back({fan_in, skipping, fan_out, n_weights_,
                         std::vector(fan_out + 1, Strip::filled(1.0f)), std::vector<Strip>(fan_out),
                         std::vector<float>(fan_out + widths[0] + kLanes)});
      n_weights_ += (fan_in + skipping + 1) * fan_out;
    }
  }

  Index n_weights() const { return n_weights_; }
  Index n_inputs() const { return layers_.front().fan_in; }
  Index n_outputs() const { return layers_.back().fan_out; }
  // The units that read the inputs: the first layer's, and with a trend the last one's.
  Index n_readers() const { return layers_.front().fan_out + trend_ * n_outputs(); }

  // Returns the outputs. Before `backward`, the caller overwrites them with their gradients.
  // `offsets`, unless null, add to the sums of the units that read the inputs.
  template <class Weight>
  Strip* forward(const Weight* weights, const Strip* inputs, Index vectors, const Strip* offsets) {
    const Strip* in = inputs;
    for (Layer& layer : layers_) {
      const Weight *first = weights + layer.offset, *slopes = first + layer.fan_in * layer.fan_out;
      const Weights<Weight> matrix{first,
                                   layer.fan_in,
                                   layer.fan_out,
                                   layer.fan_out,
                                   1,
                                   slopes + layer.skipping * layer.fan_out,
                                   offsets_of(layer, offsets)};
      Strip* values = layer.values.data();
      if (&layer == &layers_.back())
        multiply_last(matrix, in, vectors, values);
      else
        std::visit([&]<class A>(A) { forward_hidden<A>(matrix, in, vectors, layer); }, activation_);
      if (layer.skipping)
        multiply_last(Weights<Weight>{slopes, layer.skipping, layer.fan_out, layer.fan_out, 1,
                                      nullptr, values},
                      inputs, vectors, values);
      in = values;
    }
    return layers_.back().values.data();
  }

  // Adds this tile's share to `gradient`, and replaces any `offsets` with their gradients.
  template <class Weight>
  void backward(const Weight* weights, const Strip* inputs, Index vectors, Weight* gradient,
                Strip* offsets) {
    for (Index i = std::ssize(layers_) - 1; i >= 0; --i) {
      const Layer& layer = layers_[i];
      const Strip* deltas = layer.values.data();
      const Strip* in = i > 0 ? layers_[i - 1].values.data() : inputs;
      Weight* own = gradient + layer.offset;
      add_gradient(in, layer.fan_in + !layer.skipping, deltas, layer.fan_out, vectors, own);
      if (layer.skipping)
        add_gradient(inputs, layer.skipping + 1, deltas, layer.fan_out, vectors,
                     own + layer.fan_in * layer.fan_out);
      if (Strip* of_layer = offsets_of(layer, offsets))
        std::copy_n(deltas, layer.fan_out, of_layer);
      if (i == 0)
        break;
      Layer& below = layers_[i - 1];
      const Weights<Weight> transposed{weights + layer.offset, layer.fan_out, 1,
                                       below.fan_out,          layer.fan_out, nullptr};
      std::visit(
          [&]<class A>(A) {
            if constexpr (SlopeFromValue<A>)
              multiply(transposed, deltas, vectors, TimesSlopeOf<A>{below.values.data()});
            else
              multiply(transposed, deltas, vectors,
                       TimesSlopes{below.values.data(), below.slopes.data()});
          },
          activation_);
    }
  }

  // One row's outputs, with the units across the lanes. They equal `forward`'s to the last bit.
  const float* forward_row(const float* weights, const float* inputs) {
    const float* sources = inputs;
    for (Layer& layer : layers_) {
      float* units = layer.row.data();
      multiply_row(weights + layer.offset, sources, layer.fan_in + layer.skipping, units,
                   layer.fan_out);
      if (&layer != &layers_.back())
        std::visit([&]<class A>(A) { activate_row<A>(units, layer.fan_out); }, activation_);
      std::copy_n(inputs, trend_ * n_inputs(), units + layer.fan_out);
      sources = units;
    }
    return sources;
  }

private:
  struct Layer {
    Index fan_in, skipping, fan_out, offset; // `skipping` inputs come straight to it
    // Followed by a strip of ones. The backward pass replaces the activations with deltas.
    std::vector<Strip> values;
    std::vector<Strip> slopes;
    std::vector<float> row; // with room for the inputs, and a vector to spare
  };

  template <class Weight>
  static void multiply_last(const Weights<Weight>& matrix, const Strip* in, Index vectors,
                            Strip* out) {
    if (matrix.units > 2)
      multiply(matrix, in, vectors, Store{out});
    else
      multiply<2>(matrix, in, vectors, Store{out});
  }

  template <class S> S* offsets_of(const Layer& layer, S* offsets) const {
    if (!offsets || &layer == &layers_.front())
      return offsets;
    return trend_ && &layer == &layers_.back() ? offsets + layers_.front().fan_out : nullptr;
  }

  template <class A> static void activate_row(float* units, Index count) {
    static constexpr std::int32_t kLane[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (Index unit = 0; unit < count; unit += kLanes) {
      const Vec sums = load<Vec>(units + unit);
      Vec values{};
      if constexpr (SlopeFromValue<A>)
        values = A::value(sums);
      else if constexpr (ByUnit<A>)
        for (int place = 0; place < A::kPeriod; ++place)
          values = load<IntVec>(kLane) % A::kPeriod == place ? A::apply(sums, place).value : values;
      else
        values = A::apply(sums).value;
      store(units + unit, values);
    }
  }

  // An activation is applied while the sums are in registers. But a copy of every size of block for
  // every activation would take minutes to compile, so the smaller blocks take a second pass. The
  // exception is ReLU, for which that would cost the most.
  template <class A, class Weight>
  static void forward_hidden(const Weights<Weight>& matrix, const Strip* in, Index vectors,
                             Layer& layer) {
    const Activate<A> activate{layer.values.data(), layer.slopes.data()};
    if constexpr (std::same_as<A, Relu>) {
      multiply(matrix, in, vectors, activate);
    } else {
      const Index whole = vectors % kBlockVectors ? 0 : matrix.units - matrix.units % kBlockUnits;
      if (whole > 0)
        multiply_whole_blocks(matrix.of_units(0, whole), in, vectors, activate);
      if (whole < matrix.units) {
        multiply(matrix.of_units(whole, matrix.units), in, vectors, Store{activate.values + whole});
        activate.in_place(whole, matrix.units, vectors);
      }
    }
  }

  template <class A> struct Activate {
    Strip *values, *slopes;

    CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
      if constexpr (SlopeFromValue<A>) {
        values[unit][vector] = A::value(sum);
      } else {
        Activated result;
        if constexpr (ByUnit<A>)
          result = A::apply(sum, unit & (A::kPeriod - 1));
        else
          result = A::apply(sum);
        values[unit][vector] = result.value;
        slopes[unit][vector] = result.slope;
      }
    }

    [[gnu::noinline]] void in_place(Index first, Index stop, Index vectors) const {
      for (Index unit = first; unit < stop; ++unit)
        for (Index vector = 0; vector < vectors; ++vector)
          (*this)(unit, vector, values[unit][vector]);
    }
  };

  template <SlopeFromValue A> struct TimesSlopeOf {
    Strip* values;
    CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
      values[unit][vector] = A::times_slope(sum, values[unit][vector]);
    }
  };

  struct TimesSlopes {
    Strip *values, *slopes;
    CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
      values[unit][vector] = sum * slopes[unit][vector];
    }
  };

  Activation activation_;
  bool trend_;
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
  std::vector<Strip> tile(n_inputs);
  for (Index first = 0; first < rows; first += kTileRows) {
    const Index count = std::min<Index>(kTileRows, rows - first);
    Columns{inputs + first * n_inputs, n_inputs, n_inputs, 0}.pack(nullptr, count, tile.data());
    for (Index draw = 0; draw < draws; ++draw) {
      Strip* values =
          network.forward(weights + draw * stride, tile.data(), vectors_for(count), nullptr);
      float* destination = outputs + (draw * rows + first) * n_outputs;
      for (Index output = 0; output < n_outputs; ++output)
        for (Index row = 0; row < count; ++row)
          destination[row * n_outputs + output] = values[output].data()[row];
    }
  }
}

} // namespace credent
