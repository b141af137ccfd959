// All that a sampler knows of its target.
#pragma once

#include "vectors.hpp"

namespace credent {

class Density {
public:
  virtual ~Density() = default;
  virtual std::size_t dim() const = 0;
  virtual double logp_and_grad(View position, std::span<double> gradient) = 0;
};

} // namespace credent
