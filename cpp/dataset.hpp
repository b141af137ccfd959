// The fields of credent._models.Data, packed once and shared by every chain.
#pragma once

#include <optional>

#include "tiles.hpp"

namespace credent {

// One tile of each field, with a strip per target. A field that plays no part is null.
struct Observations {
  const Strip *targets, *known_variances, *weights, *lower, *upper, *log_exposure;
  Index vectors;

  // A NaN target is a gap, or the padding of the last tile, and counts for nothing.
  CREDENT_INLINE Vec weighted(Index target, Index vector, Vec value) const {
    const Vec y = targets[target][vector];
    return y == y ? (weights ? weights[0][vector] * value : value) : Vec{};
  }
};

// The largest field. If `borrowed`, the caller keeps its arrays alive, and tiles are packed when
// they are read, which spares a huge table a copy.
class Inputs {
public:
  Inputs(const float* values, const std::int64_t* order, Index rows, Index columns, bool borrowed)
      : values_(values), order_(order), rows_(rows), columns_(columns) {
    if (!borrowed)
      packed_ = Tiles::of_inputs(values, rows, columns, order);
  }

  const Strip* tile(Index tile, std::vector<Strip>& scratch) const {
    if (packed_)
      return (*packed_)[tile];
    scratch.resize(columns_ + 1, Strip::filled(1.0f));
    const Index first = tile * kTileRows, count = std::min<Index>(kTileRows, rows_ - first);
    pack_tile(values_, order_, first, count, columns_, scratch.data());
    return scratch.data();
  }

private:
  const float* values_;
  const std::int64_t* order_;
  Index rows_, columns_;
  std::optional<Tiles> packed_;
};

struct Dataset {
  Index n_inputs, n_targets;
  Inputs inputs;
  Tiles targets, known_variances;
  std::optional<Tiles> weights, lower, upper, log_exposure;
  Index n_weightings;
  std::optional<Tiles> weightings; // further factors on `weights`, of which a chain may take one

  Observations observations(Index tile) const {
    const auto of = [tile](const std::optional<Tiles>& field) {
      return field ? (*field)[tile] : nullptr;
    };
    return {targets[tile],    known_variances[tile],   of(weights), of(lower), of(upper),
            of(log_exposure), targets.vectors_in(tile)};
  }
};

} // namespace credent
