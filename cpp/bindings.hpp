// What the binding files share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <stdexcept>

namespace credent {

namespace nb = nanobind;

template <class T, class... Shape>
using Array = nb::ndarray<T, nb::c_contig, nb::device::cpu, Shape...>;
template <class T> using Matrix = Array<T, nb::ndim<2>>;

template <class T, class... Rest> std::span<T> span_of(const nb::ndarray<T, Rest...>& array) {
  return {array.data(), array.size()};
}

inline void require(bool holds, const char* message) {
  if (!holds)
    throw std::invalid_argument(message);
}

void bind_samplers(nb::module_& module);
void bind_network(nb::module_& module);

} // namespace credent
