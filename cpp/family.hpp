// The log likelihood of a tile, as a credent._models.Family defines it.
#pragma once

#include "dataset.hpp"

namespace credent {

class Family {
public:
  virtual ~Family() = default;
  virtual Index n_outputs() const = 0;
  virtual Index n_targets() const { return 1; }
  virtual Index n_parameters() const { return 0; }

  // Replaces `outputs` with the gradient with respect to them, and adds to that of `parameters`.
  // Lanes never mix, so they may hold the rows of one chain or one row each of several.
  virtual Vec evaluate(Strip* outputs, Observations seen, const Vec* parameters,
                       Vec* gradient) const = 0;
};

} // namespace credent
