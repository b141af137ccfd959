// Small dense matrices, for the metric and its estimate.
#pragma once

#include "products.hpp"
#include "vectors.hpp"

namespace credent {

// A matrix whose rows are whole vectors of type V, padded with zeros.
template <class V> class PaddedMatrix {
public:
  using Element = std::remove_cvref_t<decltype(V{}[0])>;
  static constexpr Index kVectorSize = sizeof(V) / sizeof(Element);

  PaddedMatrix(Index rows, Index columns)
      : width_((columns + kVectorSize - 1) / kVectorSize), vectors_(rows * width_) {}

  // Element (i, j) is factor·values[i·row_stride + j·column_stride].
  PaddedMatrix(View values, Index rows, Index row_stride, Index columns, Index column_stride,
               double factor = 1)
      : PaddedMatrix(rows, columns) {
    for (Index i = 0; i < rows; ++i)
      for (Index j = 0; j < columns; ++j)
        (*this)(i, j) = static_cast<Element>(factor * values[i * row_stride + j * column_stride]);
  }

  Index width() const { return width_; }
  V* row(Index i) { return &vectors_[i * width_]; }
  Element& operator()(Index i, Index j) { return reinterpret_cast<Element*>(row(i))[j]; }

private:
  Index width_;
  std::vector<V> vectors_;
};

// Returns aᵀ·b, for matrices of `depth` rows. It has a row for every column of a, padding included.
template <class V>
PaddedMatrix<V> inner_products(PaddedMatrix<V>& a, PaddedMatrix<V>& b, Index depth) {
  constexpr Index kSize = PaddedMatrix<V>::kVectorSize, kBlock = std::min<Index>(kSize, kTallBlock);
  PaddedMatrix<V> result(a.width() * kSize, b.width() * kSize);
  for (Index i = 0; i < a.width() * kSize; i += kBlock)
    for (Index v = 0; v < b.width(); ++v) {
      V sums[kBlock] = {};
      for (Index k = 0; k < depth; ++k) {
        CREDENT_UNROLL
        for (Index row = 0; row < kBlock; ++row)
          sums[row] += a(k, i + row) * b.row(k)[v];
      }
      CREDENT_UNROLL
      for (Index row = 0; row < kBlock; ++row)
        result.row(i + row)[v] = sums[row];
    }
  return result;
}

} // namespace credent
