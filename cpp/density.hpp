// All that a sampler knows of its target.
#pragma once

#include "vectors.hpp"

namespace credent {

class Density {
public:
  virtual ~Density() = default;
  virtual std::size_t dim() const = 0;
  virtual double logp_and_grad(View position, std::span<double> gradient) = 0;

  // A sum over rows can estimate both from one of this many equal batches.
  virtual std::size_t batches() const { return 1; }
  virtual double estimate(View position, std::size_t /*batch*/, std::span<double> gradient) {
    return logp_and_grad(position, gradient);
  }
};

} // namespace credent
