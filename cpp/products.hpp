// The two matrix products of a dense layer, in blocks that fit the vector registers.
#pragma once

#include <type_traits>

#include "tiles.hpp"

namespace credent {

inline constexpr int kBlockUnits = 4;
inline constexpr int kBlockVectors = kLanes == 16 ? 4 : 3;
// A block that is narrow in one dimension must be this long in the other to keep the FMA units
// busy.
inline constexpr int kTallBlock = 8;

// Covers [start, stop) with calls body(first, size), where each size is a compile-time constant.
template <int Size, class Body> CREDENT_INLINE void in_blocks(Index start, Index stop, Body body) {
  for (; start + Size <= stop; start += Size)
    body(start, std::integral_constant<int, Size>{});
  if constexpr (Size > 1)
    in_blocks<(Size > 4 ? Size / 2 : Size - 1)>(start, stop, body);
}

// Strides let one matrix serve a layer's forward pass and, transposed, its backward pass.
// A weight is a float, or a Vec where each lane has a chain of its own.
template <class Weight> struct Weights {
  const Weight* values;
  Index sources, source_stride, units, unit_stride;
  const Weight* biases;         // or null
  const Strip* start = nullptr; // sums to go on from

  Weights of_units(Index first, Index stop) const {
    return {values + first * unit_stride,
            sources,
            source_stride,
            stop - first,
            unit_stride,
            biases ? biases + first : nullptr,
            start ? start + first : nullptr};
  }
};

template <int Units, int Vectors, class Weight, class Finish>
CREDENT_INLINE void multiply_block(const Weights<Weight>& weights, const Strip* in, Index unit,
                                   Index vector, Finish finish) {
  Vec sums[Units][Vectors];
  CREDENT_UNROLL
  for (int u = 0; u < Units; ++u) {
    CREDENT_UNROLL
    for (int v = 0; v < Vectors; ++v)
      sums[u][v] = weights.biases ? splat(weights.biases[unit + u]) : Vec{};
  }
  if (weights.start) {
    CREDENT_UNROLL
    for (int u = 0; u < Units; ++u) {
      CREDENT_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[u][v] += weights.start[unit + u][vector + v];
    }
  }
  const Weight* from_source = weights.values + unit * weights.unit_stride;
  for (Index source = 0; source < weights.sources; ++source) {
    CREDENT_UNROLL
    for (int u = 0; u < Units; ++u) {
      const Weight weight = from_source[source * weights.source_stride + u * weights.unit_stride];
      CREDENT_UNROLL
      for (int v = 0; v < Vectors; ++v)
        sums[u][v] = multiply_add(weight, in[source][vector + v], sums[u][v]);
    }
  }
  CREDENT_UNROLL
  for (int u = 0; u < Units; ++u) {
    CREDENT_UNROLL
    for (int v = 0; v < Vectors; ++v)
      finish(unit + u, vector + v, sums[u][v]);
  }
}

// Hands each weighted sum to finish(unit, vector, sum) while it is still in a register.
template <int Units = kBlockUnits, class Weight, class Finish>
[[gnu::flatten]] void multiply(const Weights<Weight> weights, const Strip* in, Index vectors,
                               Finish finish) {
  in_blocks<kBlockVectors * kBlockUnits / Units>(0, vectors, [&](Index vector, auto n_vectors) {
    in_blocks<Units>(0, weights.units, [&](Index unit, auto n_units) {
      multiply_block<n_units(), n_vectors()>(weights, in, unit, vector, finish);
    });
  });
}

// The same, where the units and the vectors both fill whole blocks.
template <class Weight, class Finish>
[[gnu::noinline]] void multiply_whole_blocks(const Weights<Weight> weights, const Strip* in,
                                             Index vectors, Finish finish) {
  for (Index vector = 0; vector < vectors; vector += kBlockVectors)
    for (Index unit = 0; unit < weights.units; unit += kBlockUnits)
      multiply_block<kBlockUnits, kBlockVectors>(weights, in, unit, vector, finish);
}

// For one row. `matrix` is (source, unit), and then the biases. Up to a vector spills past `out`.
inline void multiply_row(const float* matrix, const float* in, Index sources, float* out,
                         Index units) {
  const auto sum_from = [&](Index unit, auto read) {
    Vec sum = read(matrix + sources * units + unit);
    for (Index source = 0; source < sources; ++source)
      sum = multiply_add(in[source], read(matrix + source * units + unit), sum);
    store(out + unit, sum);
  };
  Index unit = 0;
  for (; unit + kLanes <= units; unit += kLanes)
    sum_from(unit, [](const float* weights) { return load<Vec>(weights); });
  for (; unit < units; ++unit)
    sum_from(unit, [](const float* weight) { return splat(*weight); });
}

struct Store {
  Strip* values;
  CREDENT_INLINE void operator()(Index unit, Index vector, Vec sum) const {
    values[unit][vector] = sum;
  }
};

// Adds to gradient[source·stride + unit] for a block. One transposing reduction serves each kLanes
// of its sums.
template <int Sources, int Units, class Weight>
CREDENT_INLINE void add_gradient_block(const Strip* in, const Strip* deltas, Index vectors,
                                       Weight* gradient, Index stride) {
  Vec sums[(Sources * Units + kLanes - 1) / kLanes][kLanes] = {};
  for (Index vector = 0; vector < vectors; ++vector) {
    CREDENT_UNROLL
    for (int s = 0; s < Sources; ++s) {
      CREDENT_UNROLL
      for (int u = 0; u < Units; ++u)
        sums[s * Units / kLanes][s * Units % kLanes + u] += in[s][vector] * deltas[u][vector];
    }
  }
  [[maybe_unused]] Vec totals{};
  CREDENT_UNROLL
  for (int s = 0; s < Sources; ++s) {
    const int group = s * Units / kLanes, lane = s * Units % kLanes;
    Weight* destination = gradient + s * stride;
    if constexpr (std::same_as<Weight, Vec>) {
      CREDENT_UNROLL
      for (int u = 0; u < Units; ++u)
        destination[u] += sums[group][lane + u];
    } else {
      if (lane == 0)
        totals = sum_each(sums[group]);
      if constexpr (Units == 1) {
        *destination += totals[lane];
      } else {
        using Row = float __attribute__((vector_size(4 * kBlockUnits)));
        const Row row{totals[lane], totals[lane + 1], totals[lane + 2], totals[lane + 3]};
        store(destination, load<Row>(destination) + row);
      }
    }
  }
}

// gradient[source][unit] += Σ over rows of in[source]·deltas[unit].
template <class Weight>
[[gnu::flatten]] void add_gradient(const Strip* in, Index sources, const Strip* deltas, Index units,
                                   Index vectors, Weight* gradient) {
  const Index whole = units - units % kBlockUnits;
  in_blocks<kBlockVectors>(0, sources, [&](Index source, auto n_sources) {
    for (Index unit = 0; unit < whole; unit += kBlockUnits)
      add_gradient_block<n_sources(), kBlockUnits>(in + source, deltas + unit, vectors,
                                                   gradient + source * units + unit, units);
  });
  for (Index unit = whole; unit < units; ++unit)
    in_blocks<kTallBlock>(0, sources, [&](Index source, auto n_sources) {
      add_gradient_block<n_sources(), 1>(in + source, deltas + unit, vectors,
                                         gradient + source * units + unit, units);
    });
}

} // namespace credent
