// Every family, by the name that Python gives it.
#pragma once

#include <memory>

#include "classes.hpp"
#include "continuous.hpp"
#include "counts.hpp"

namespace credent {

inline std::shared_ptr<Family> value_family(const std::string& name, const Noise& noise) {
  if (name == "gaussian")
    return std::make_shared<ValueFamily<Continuous<Gaussian>>>(noise);
  if (name == "student")
    return std::make_shared<ValueFamily<Continuous<Student>>>(noise);
  if (name == "long-tailed")
    return std::make_shared<ValueFamily<Continuous<LongTailed>>>(noise);
  if (name == "count")
    return std::make_shared<ValueFamily<NegativeBinomial>>(noise);
  throw std::invalid_argument("unknown family " + name);
}

inline std::shared_ptr<Family> class_family(const std::string& name, Index n_classes) {
  if (name == "bernoulli")
    return std::make_shared<Bernoulli>();
  if (name == "categorical")
    return std::make_shared<Categorical>(n_classes);
  if (name == "ordered")
    return std::make_shared<Ordered>(n_classes);
  throw std::invalid_argument("unknown family " + name);
}

} // namespace credent
