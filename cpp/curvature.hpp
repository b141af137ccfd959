// A network's curvature, from its recent gradients: in equilibrium, the mean squared gradient along
// any direction is the mean curvature.
//
// A layer's inputs are correlated and so are its units' errors, which leaves a few very stiff
// directions that no diagonal metric can see. Along the eigenvectors of those two covariances, the
// curvature is nearly the product of their eigenvalues (Martens and Grosse, arXiv 1503.05671).
#pragma once

#include "metric.hpp"

namespace credent {

inline Vector transposed(View matrix, Index rows, Index columns) {
  Vector result(matrix.size());
  for (Index i = 0; i < rows; ++i)
    for (Index j = 0; j < columns; ++j)
      result[j * rows + i] = matrix[i * columns + j];
  return result;
}

// Rotates the columns of `basis` to the eigenvectors of a positive semidefinite matrix, by
// Hestenes's method, and returns the matrix's diagonal in that basis. A near basis converges fast.
inline Vector diagonalise(View matrix, Vector& basis, Index n) {
  constexpr int kSweeps = 3;
  constexpr double kTolerance = 0.03; // the matrix is only an estimate
  // Each row holds a vector's image, and then the vector.
  Vector rows(2 * n * n), squares(n);
  const auto image = [&](Index i) { return std::span(rows).subspan(2 * n * i, n); };
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j)
      add_scaled(image(i), rows[2 * n * i + n + j] = basis[j * n + i], matrix.subspan(j * n, n));
    squares[i] = dot(image(i), image(i));
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep)
    for (Index i = 0; i < n; ++i)
      for (Index j = i + 1; j < n; ++j) {
        const double overlap = dot(image(i), image(j));
        if (!(overlap * overlap > kTolerance * kTolerance * squares[i] * squares[j]))
          continue;
        const double gap = (squares[j] - squares[i]) / 2;
        const double tangent =
            overlap / (gap + std::copysign(std::sqrt(gap * gap + overlap * overlap), gap));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = cosine * tangent;
        double *first = &rows[2 * n * i], *second = &rows[2 * n * j];
        for (Index k = 0; k < 2 * n; ++k)
          first[k] = cosine * first[k] -
                     sine * std::exchange(second[k], sine * first[k] + cosine * second[k]);
        squares[i] -= tangent * overlap;
        squares[j] += tangent * overlap;
      }
  Vector diagonal(n);
  for (Index i = 0; i < n; ++i) {
    const View vector = View(rows).subspan(2 * n * i + n, n);
    diagonal[i] = std::max(0.0, dot(image(i), vector));
    for (Index j = 0; j < n; ++j)
      basis[j * n + i] = vector[j];
  }
  return diagonal;
}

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
  for (double& moment : moments)
    moment *= 1 - weight;
  std::span<double> rest = moments;
  const auto add_outer_products = [&](View vectors, std::size_t n) {
    for (std::size_t first = 0; first < vectors.size(); first += n)
      for (std::size_t i = 0; i < n; ++i)
        add_scaled(rest.subspan(i * n, n), weight * vectors[first + i], vectors.subspan(first, n));
    rest = rest.subspan(n * n);
  };
  for (const Axes& layer : axes) {
    const View matrix = gradient.first(layer.rows * layer.columns);
    add_outer_products(transposed(matrix, layer.rows, layer.columns), layer.rows);
    add_outer_products(matrix, layer.columns);
    gradient = gradient.subspan(matrix.size());
  }
  for (std::size_t i = 0; i < gradient.size(); ++i)
    rest[i] += weight * gradient[i] * gradient[i];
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
