// Rows lie across the vector lanes, so a layer of any width needs no padding.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "simd.hpp"

namespace credent {

using Index = std::ptrdiff_t;

// A tile goes forward and backward through the whole network while it is in cache.
// It is a whole number of the products' blocks.
inline constexpr int kTileRows = kLanes == 16 ? 128 : 144;
inline constexpr int kTileVectors = kTileRows / kLanes;

// One unit's values over the rows of a tile.
struct Strip {
  Vec vectors[kTileVectors];

  static Strip filled(float value) {
    Strip strip;
    std::ranges::fill(strip.vectors, splat(value));
    return strip;
  }
  Vec& operator[](Index vector) { return vectors[vector]; }
  const Vec& operator[](Index vector) const { return vectors[vector]; }
  float* data() { return reinterpret_cast<float*>(vectors); }
  const float* data() const { return reinterpret_cast<const float*>(vectors); }
};

// A row-major matrix, read as a strip per column. A `row_stride` of 0 repeats one row.
struct Columns {
  const float* values;
  Index count, row_stride;
  float padding; // of a tile's spare rows

  // `order` lists the rows to take, unless it is null.
  void pack(const std::int32_t* order, Index rows, Strip* strips) const {
    constexpr Index kAhead = 12; // a huge table's shuffled rows are not in cache
    for (Index row = 0; row < rows; ++row) {
      if (order && row + kAhead < rows) {
        __builtin_prefetch(values + order[row + kAhead] * row_stride);
        __builtin_prefetch(values + order[row + kAhead] * row_stride + count);
      }
      const float* source = values + (order ? order[row] : row) * row_stride;
      for (Index column = 0; column < count; ++column)
        strips[column].data()[row] = source[column];
    }
    for (Index column = 0; column < count; ++column)
      std::fill(strips[column].data() + rows, strips[column].data() + kTileRows, padding);
  }
};

inline Index vectors_for(Index count) { return (count + kLanes - 1) / kLanes; }

} // namespace credent
