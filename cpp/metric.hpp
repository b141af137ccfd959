// The change of coordinates that makes a posterior look round.
#pragma once

#include <stdexcept>

#include "products.hpp"
#include "vectors.hpp"

namespace credent {

// Turns a matrix M of coordinates into left·M·rightᵀ, in float32 on the layers' own kernel.
class Rotation {
public:
  // Row-major and square, or with `transposed`, their transposes.
  Rotation(View left, Index rows, View right, Index columns, bool transposed)
      : rows_(rows), columns_(columns), transposed_(transposed), left_(left.begin(), left.end()),
        right_(columns), matrix_(rows), halfway_(rows) {
    if (columns > kTileRows)
      throw std::invalid_argument("a rotation is too wide");
    for (Index i = 0; i < columns; ++i)
      for (Index j = 0; j < columns; ++j)
        right_[i].data()[j] =
            static_cast<float>(right[transposed ? i * columns + j : j * columns + i]);
  }

  Index size() const { return rows_ * columns_; }

  void apply(double* values) {
    const Index vectors = (columns_ + kLanes - 1) / kLanes;
    for (Index i = 0; i < rows_; ++i)
      std::copy_n(values + i * columns_, columns_, matrix_[i].data());
    const Weights left{left_.data(), rows_, transposed_ ? rows_ : 1, rows_, transposed_ ? 1 : rows_,
                       nullptr};
    multiply(left, matrix_.data(), vectors, Store{halfway_.data()});
    const Weights product{halfway_[0].data(), columns_, 1, rows_, kTileRows, nullptr};
    multiply(product, right_.data(), vectors, Store{matrix_.data()});
    for (Index i = 0; i < rows_; ++i)
      std::copy_n(matrix_[i].data(), columns_, values + i * columns_);
  }

private:
  Index rows_, columns_;
  bool transposed_;
  std::vector<float> left_;
  std::vector<Strip> right_, matrix_, halfway_;
};

// A square root Q·S of the inverse mass. S is a diagonal, or a whole matrix by rows. Q is the
// identity, but for a pair of rotations on each of some consecutive matrices, from the first.
class Metric {
public:
  Metric(View scale, std::size_t dim) : scale_(scale), dim_(dim) {
    if (scale.size() != dim && scale.size() != dim * dim)
      throw std::invalid_argument("the metric has the wrong size");
  }

  // The matrix is left·M·rightᵀ for M along the axes.
  void add_axes(View left, Index rows, View right, Index columns) {
    rotated_ += rows * columns;
    if (rotated_ > dim_ || !is_diagonal())
      throw std::invalid_argument("the axes do not fit the metric");
    onto_axes_.emplace_back(left, rows, right, columns, true);
    from_axes_.emplace_back(left, rows, right, columns, false);
  }

  void whiten(View gradient, Vector& force) {
    if (is_diagonal()) {
      force.assign(gradient.begin(), gradient.end());
      rotate(onto_axes_, force);
      for (std::size_t i = 0; i < dim_; ++i)
        force[i] *= scale_[i];
    } else {
      force.assign(dim_, 0.0);
      for (std::size_t i = 0; i < dim_; ++i)
        add_scaled(force, gradient[i], row(i));
    }
  }

  void drift(View from, View velocity, double time, std::span<double> to) {
    direction_.resize(dim_);
    if (is_diagonal())
      for (std::size_t i = 0; i < dim_; ++i)
        direction_[i] = scale_[i] * velocity[i];
    else
      for (std::size_t i = 0; i < dim_; ++i)
        direction_[i] = dot(row(i), velocity);
    rotate(from_axes_, direction_);
    for (std::size_t i = 0; i < dim_; ++i)
      to[i] = from[i] + time * direction_[i];
  }

private:
  bool is_diagonal() const { return scale_.size() == dim_; }
  View row(std::size_t i) const { return scale_.subspan(i * dim_, dim_); }

  static void rotate(std::vector<Rotation>& rotations, Vector& vector) {
    double* values = vector.data();
    for (Rotation& rotation : rotations) {
      rotation.apply(values);
      values += rotation.size();
    }
  }

  View scale_;
  std::size_t dim_, rotated_ = 0;
  std::vector<Rotation> onto_axes_, from_axes_;
  Vector direction_;
};

} // namespace credent
