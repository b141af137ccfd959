// A network's curvature, from its recent gradients: in equilibrium, the mean squared gradient along
// any direction is the mean curvature.
//
// A layer's inputs are correlated and so are its units' errors, which leaves a few very stiff
// directions that no diagonal metric can see. Along the eigenvectors of those two covariances, the
// curvature is nearly the product of their eigenvalues (Martens and Grosse, arXiv 1503.05671).
#pragma once

#include "eigenbasis.hpp"
#include "metric.hpp"

namespace credent {

// The moments are G·Gᵀ and Gᵀ·G for each rotated layer's gradient G, and the squares of the rest.
inline void add_moments(Vector& moments, const std::vector<Axes>& axes, View gradient,
                        double weight) {
  std::size_t size = gradient.size();
  std::size_t rotated = 0;
  for (const Axes& layer : axes) {
    size += layer.left.size() + layer.right.size();
    rotated += layer.rows * layer.columns;
  }
  if (rotated > gradient.size())
    throw std::invalid_argument("the axes do not fit the metric");
  moments.resize(size - rotated);
  std::span<double> rest = moments;
  const auto add_outer_products = [&](PaddedMatrix<Doubles> vectors, Index count, Index n) {
    PaddedMatrix products = inner_products(vectors, vectors, count);
    for (Index i = 0; i < n; ++i)
      for (Index j = 0; j < n; ++j)
        rest[i * n + j] += weight * (products(i, j) - rest[i * n + j]);
    rest = rest.subspan(n * n);
  };
  for (const auto& [rows, columns, left, right] : axes) {
    const View matrix = gradient.first(rows * columns);
    add_outer_products({matrix, columns, 1, rows, columns}, columns, rows);
    add_outer_products({matrix, rows, columns, columns, 1}, rows, columns);
    gradient = gradient.subspan(matrix.size());
  }
  for (std::size_t i = 0; i < gradient.size(); ++i)
    rest[i] += weight * (gradient[i] * gradient[i] - rest[i]);
}

// Rotates the axes to the moments' eigenvectors, and returns the curvature along each.
inline Vector curvatures(View moments, std::vector<Axes>& axes) {
  // A floor, as a share of the mean eigenvalue. Few gradients underestimate the smallest ones.
  constexpr double kDamping = 0.01;
  Vector result;
  for (auto& [rows, columns, left, right] : axes) {
    const Vector of_rows = diagonalise(moments, left, rows);
    const Vector of_columns = diagonalise(moments.subspan(left.size()), right, columns);
    const double total = std::accumulate(of_rows.begin(), of_rows.end(), 1e-300);
    for (const double of_row : of_rows)
      for (const double of_column : of_columns)
        result.push_back((of_row + kDamping * total / rows) *
                         (of_column + kDamping * total / columns) / total);
    moments = moments.subspan(left.size() + right.size());
  }
  result.insert(result.end(), moments.begin(), moments.end());
  return result;
}

} // namespace credent
