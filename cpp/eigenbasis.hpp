// The eigenvectors of a matrix that changes little from one call to the next.
#pragma once

#include "padded_matrix.hpp"

namespace credent {

// Hestenes's method: it rotates pairs of basis vectors until their images under a positive
// semidefinite matrix are orthogonal, which makes them its eigenvectors. It runs in float32, as do
// the metric's rotations, on the matrix scaled to a mean eigenvalue of 1.
class Eigenbasis {
public:
  // It starts from the columns of `basis`. A near one converges fast.
  Eigenbasis(View matrix, View basis, Index n)
      : n_(n), vectors_(basis, n, 1, n, n), images_(0, 0), squares_(n) {
    for (Index i = 0; i < n; ++i)
      mean_ += matrix[i * n + i] / n;
    PaddedMatrix<Vec> scaled(matrix, n, n, n, 1, 1 / mean_), columns(basis, n, n, n, 1);
    images_ = inner_products(columns, scaled, n);
    for (Index i = 0; i < n; ++i)
      squares_[i] = static_cast<float>(sum_of(products(images_.row(i), images_.row(i))));
  }

  // Visits every pair once. Pairs with one sum of positions share no vector, so a lane takes each.
  void sweep() {
    for (Index sum = 1; sum <= 2 * n_ - 3; ++sum)
      for (Index i = std::max<Index>(0, sum - n_ + 1); 2 * i < sum; i += kLanes)
        rotate_pairs(i, sum - i, std::min<Index>(kLanes, (sum + 1) / 2 - i));
  }

  // Writes the basis as columns, and returns the matrix's diagonal in it.
  Vector write(Vector& basis) {
    Vector diagonal(n_);
    for (Index i = 0; i < n_; ++i) {
      diagonal[i] = std::max(0.0, mean_ * sum_of(products(images_.row(i), vectors_.row(i))));
      // Rounding would otherwise add up over a long run.
      const double per_length = 1 / std::sqrt(sum_of(products(vectors_.row(i), vectors_.row(i))));
      for (Index j = 0; j < n_; ++j)
        basis[j * n_ + i] = per_length * vectors_(i, j);
    }
    return diagonal;
  }

private:
  static constexpr float kTolerance = 0.03f;  // the matrix is only an estimate
  static constexpr float kNegligible = 1e-3f; // an eigenvalue, far below the curvature's floor

  Vec products(const Vec* a, const Vec* b) const {
    Vec sum{};
    for (Index v = 0; v < vectors_.width(); ++v)
      sum += a[v] * b[v];
    return sum;
  }

  // The pairs are (i, j), (i + 1, j − 1), and so on.
  void rotate_pairs(Index i, Index j, Index count) {
    Vec terms[kLanes] = {}, first{}, second{};
    for (Index k = 0; k < count; ++k) {
      first[k] = squares_[i + k];
      second[k] = squares_[j - k];
      if (first[k] + second[k] > kNegligible * kNegligible)
        terms[k] = products(images_.row(i + k), images_.row(j - k));
    }
    const Vec overlap = sum_each(terms), gap = (second - first) / 2;
    const IntVec is_due = overlap * overlap > kTolerance * kTolerance * first * second + 1e-20f;
    const Vec root = sqrt(gap * gap + overlap * overlap);
    const Vec tangent = overlap / (gap < 0.0f ? gap - root : gap + root);
    const Vec cosine = 1.0f / sqrt(1.0f + tangent * tangent), sine = cosine * tangent;
    for (Index k = 0; k < count; ++k) {
      if (!is_due[k])
        continue;
      rotate(images_.row(i + k), images_.row(j - k), cosine[k], sine[k]);
      rotate(vectors_.row(i + k), vectors_.row(j - k), cosine[k], sine[k]);
      squares_[i + k] = std::max(0.0f, first[k] - tangent[k] * overlap[k]);
      squares_[j - k] = std::max(0.0f, second[k] + tangent[k] * overlap[k]);
    }
  }

  void rotate(Vec* first, Vec* second, float cosine, float sine) const {
    for (Index v = 0, width = vectors_.width(); v < width; ++v) {
      const Vec a = first[v], b = second[v];
      first[v] = cosine * a - sine * b;
      second[v] = sine * a + cosine * b;
    }
  }

  Index n_;
  double mean_ = 1e-300;
  PaddedMatrix<Vec> vectors_, images_;
  std::vector<float> squares_; // of the images' lengths
};

// Rotates the columns of `basis` to the matrix's eigenvectors, and returns its diagonal in that
// basis.
inline Vector diagonalise(View matrix, Vector& basis, Index n) {
  constexpr int kSweeps = 3;
  [[maybe_unused]] const FlushSubnormals flush;
  Eigenbasis eigenbasis(matrix, basis, n);
  for (int sweep = 0; sweep < kSweeps; ++sweep)
    eigenbasis.sweep();
  return eigenbasis.write(basis);
}

} // namespace credent
