// The fields of credent._model.Data, packed once and shared by every chain.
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

struct Dataset {
  Index n_inputs, n_targets;
  Tiles inputs, targets, known_variances;
  std::optional<Tiles> weights, lower, upper, log_exposure, folds;

  Observations observations(Index tile) const {
    const auto of = [tile](const std::optional<Tiles>& field) {
      return field ? (*field)[tile] : nullptr;
    };
    return {targets[tile],    known_variances[tile],  of(weights), of(lower), of(upper),
            of(log_exposure), inputs.vectors_in(tile)};
  }
};

} // namespace credent
