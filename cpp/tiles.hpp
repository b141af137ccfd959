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
inline constexpr int kTileRows = 128;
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
};

// Copies some rows of a row-major matrix into a strip per column. `order` may be null.
inline void pack_tile(const float* values, const std::int64_t* order, Index first, Index rows,
                      Index columns, Strip* strips) {
  for (Index row = 0; row < rows; ++row) {
    const float* source = values + (order ? order[first + row] : first + row) * columns;
    for (Index column = 0; column < columns; ++column)
      strips[column].data()[row] = source[column];
  }
}

// A row-major matrix, repacked as a strip per tile and column.
class Tiles {
public:
  // `padding` fills the last tile, and `extra_columns` more columns. `order` lists the rows to
  // take.
  Tiles(const float* values, const std::int64_t* order, Index rows, Index columns, float padding,
        Index extra_columns = 0)
      : rows_(rows), stride_(columns + extra_columns),
        strips_(size() * stride_, Strip::filled(padding)) {
    for (Index tile = 0; tile < size(); ++tile)
      pack_tile(values, order, tile * kTileRows, rows_in(tile), columns, &strips_[tile * stride_]);
  }

  // A last column of ones lets the biases be treated as weights.
  static Tiles of_inputs(const float* values, Index rows, Index columns,
                         const std::int64_t* order = nullptr) {
    return Tiles(values, order, rows, columns, 1.0f, 1);
  }

  Index size() const { return (rows_ + kTileRows - 1) / kTileRows; }
  Index rows_in(Index tile) const { return std::min<Index>(kTileRows, rows_ - tile * kTileRows); }
  Index vectors_in(Index tile) const { return (rows_in(tile) + kLanes - 1) / kLanes; }
  const Strip* operator[](Index tile) const { return strips_.data() + tile * stride_; }

private:
  Index rows_, stride_;
  std::vector<Strip> strips_;
};

} // namespace credent
