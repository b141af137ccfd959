// The interface through which a sampler evaluates its target density.
#pragma once

#include "vectors.hpp"

namespace credent {

class Density {
public:
  virtual ~Density() = default;
  virtual std::size_t dim() const = 0;
  virtual double logp_and_grad(View position, std::span<double> gradient) = 0;

  // A density that sums over rows can be estimated from one of this many equal mini-batches.
  virtual std::size_t batches() const { return 1; }
  virtual double estimate(View position, std::size_t /*batch*/, std::span<double> gradient) {
    return logp_and_grad(position, gradient);
  }
};

} // namespace credent
