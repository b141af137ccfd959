// The fields of credent._models.Data, in tiles that every chain shares.
#pragma once

#include <array>
#include <span>

#include "lookups.hpp"

namespace credent {

// One tile of each field, with a strip per target. An unused field is null.
struct Observations {
  const Strip *targets, *known_variances, *weights, *lower, *upper, *log_exposure;
  Index vectors;

  // A NaN target is a missing value, or the padding of the last tile, and is ignored.
  CREDENT_INLINE Vec weighted(Index target, Index vector, Vec value) const {
    const Vec y = targets[target][vector];
    return y == y ? (weights ? weights[0][vector] * value : value) : Vec{};
  }
};

struct Tile {
  const Strip* inputs; // followed by a strip of ones, so that biases act as weights
  Observations seen;
  std::span<const std::int32_t> rows;
};

// It borrows its arrays. Unless `copies` is set, it packs each tile only when that is read.
class Dataset {
public:
  // The inputs, and then the fields of Observations. An unused one has no columns.
  using Fields = std::array<Columns, 7>;

  Dataset(const Fields& fields, Levels levels, std::span<const std::int32_t> order, bool copies)
      : fields_(fields), levels_(levels), order_(order) {
    for (const Columns& field : fields)
      width_ += field.count;
    packed_.resize(copies * n_tiles() * width_);
    for (Index tile = 0; copies && tile < n_tiles(); ++tile)
      pack(tile, &packed_[tile * width_]);
  }

  Index n_inputs() const { return fields_[0].count; }
  Index n_targets() const { return fields_[1].count; }
  Index n_tiles() const { return (std::ssize(order_) + kTileRows - 1) / kTileRows; }
  Index n_strips() const { return width_; } // of a tile
  const Levels& levels() const { return levels_; }

  // Beyond the last tile, all is padding.
  Tile tile(Index tile, std::vector<Strip>& scratch) const {
    const bool is_packed = tile * width_ < std::ssize(packed_);
    if (!is_packed) {
      scratch.resize(width_);
      pack(tile, scratch.data());
    }
    const auto rows = rows_of(tile);
    const Strip* const inputs = is_packed ? &packed_[tile * width_] : scratch.data();
    return {inputs, observations(inputs, vectors_for(std::ssize(rows))), rows};
  }

  // Returns the observations that lie among the strips of a tile.
  Observations observations(const Strip* inputs, Index vectors) const {
    const Strip* strips = inputs + n_inputs() + 1;
    const auto next = [&](int field) {
      return fields_[field].count ? std::exchange(strips, strips + fields_[field].count) : nullptr;
    };
    return {next(1), next(2), next(3), next(4), next(5), next(6), vectors};
  }

private:
  std::span<const std::int32_t> rows_of(Index tile) const {
    const auto rest = order_.subspan(std::min(tile * kTileRows, std::ssize(order_)));
    return rest.first(std::min<std::size_t>(kTileRows, rest.size()));
  }

  void pack(Index tile, Strip* strips) const {
    const auto rows = rows_of(tile);
    for (const Columns& field : fields_) {
      field.pack(rows.data(), std::ssize(rows), strips);
      strips += field.count;
      if (&field == &fields_.front())
        *strips++ = Strip::filled(1.0f);
    }
  }

  Fields fields_;
  Levels levels_;
  std::span<const std::int32_t> order_;
  Index width_ = 1;
  std::vector<Strip> packed_;
};

} // namespace credent
