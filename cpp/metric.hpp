// The metric: a change of coordinates that makes the posterior roughly isotropic.
#pragma once

#include <stdexcept>

#include "padded_matrix.hpp"

namespace credent {

// Orthogonal and row-major. A layer's matrix is left·M·rightᵀ, for M along the axes.
struct Axes {
  Index rows, columns;
  Vector left, right;
};

// Turns a matrix M of coordinates into left·M·rightᵀ, in float32 on the layers' own kernel.
class Rotation {
public:
  // Row-major and square, or with `transposed`, their transposes.
  Rotation(View left, Index rows, View right, Index columns, bool transposed)
      : rows_(rows), columns_(columns),
        left_columns_(left, rows, transposed ? rows : 1, rows, transposed ? 1 : rows),
        right_(columns) {
    if (columns > kTileRows)
      throw std::invalid_argument("a rotation is too wide");
    for (Index i = 0; i < columns; ++i)
      for (Index j = 0; j < columns; ++j)
        right_[i].data()[j] =
            static_cast<float>(right[transposed ? i * columns + j : j * columns + i]);
  }

  Index size() const { return rows_ * columns_; }

  // `scratch` has two strips per row. Whole vectors are written, so up to one spills past `to`.
  void apply(const float* from, float* to, Strip* scratch) {
    const Index vectors = vectors_for(columns_);
    Strip *halfway = scratch, *result = scratch + rows_;
    const Weights<float> matrix{from, columns_, 1, rows_, columns_, nullptr};
    multiply<kTallBlock>(matrix, right_.data(), vectors, Store{halfway});
    if (4 * columns_ <= kLanes)
      return apply_left_by_columns(halfway, to);
    const Weights<float> left{
        &left_columns_(0, 0), rows_, left_columns_.width() * kLanes, rows_, 1, nullptr};
    multiply<kTallBlock>(left, halfway, vectors, Store{result});
    for (Index i = 0; i < rows_; ++i)
      for (Index v = 0; v < vectors; ++v)
        store(to + i * columns_ + v * kLanes, result[i][v]);
  }

private:
  // A last layer has too few columns to fill the lanes, so its rows lie across them instead.
  void apply_left_by_columns(const Strip* halfway, float* to) {
    for (Index column = 0; column < columns_; ++column)
      in_blocks<kBlockVectors>(0, left_columns_.width(), [&](Index first, auto n_vectors) {
        constexpr int kCount = decltype(n_vectors)::value;
        Vec sums[kCount] = {};
        for (Index k = 0; k < rows_; ++k) {
          CREDENT_UNROLL
          for (int v = 0; v < kCount; ++v)
            sums[v] =
                multiply_add(halfway[k].data()[column], left_columns_.row(k)[first + v], sums[v]);
        }
        float values[kCount * kLanes];
        std::memcpy(values, sums, sizeof values);
        for (Index i = first * kLanes; i < std::min(rows_, (first + kCount) * kLanes); ++i)
          to[i * columns_ + column] = values[i - first * kLanes];
      });
  }

  Index rows_, columns_;
  PaddedMatrix<Vec> left_columns_; // as its rows
  std::vector<Strip> right_;
};

// A square root Q·S of the inverse mass. S is a diagonal, or a row-major matrix. Q is the identity,
// except for a pair of rotations on each of the first few weight matrices.
class Metric {
public:
  Metric(View scale, const std::vector<Axes>& axes, std::size_t dim)
      : scale_(scale.begin(), scale.end()), dim_(dim) {
    if (scale.size() != dim && scale.size() != dim * dim)
      throw std::invalid_argument("the metric has the wrong size");
    for (const auto& [rows, columns, left, right] : axes) {
      rotated_ += rows * columns;
      if (rotated_ > dim_ || !is_diagonal())
        throw std::invalid_argument("the axes do not fit the metric");
      onto_axes_.emplace_back(left, rows, right, columns, true);
      from_axes_.emplace_back(left, rows, right, columns, false);
      scratch_.resize(std::max<std::size_t>(scratch_.size(), 2 * rows));
    }
    before_.resize(rotated_);
    after_.resize(rotated_ + kLanes);
  }

  // Converts a velocity from the `earlier` metric's axes to this one's.
  void carry_over(Vector& velocity, Metric& earlier) {
    for (auto [metric, rotations] :
         {std::pair(&earlier, &earlier.from_axes_), std::pair(this, &onto_axes_)}) {
      std::copy_n(velocity.begin(), metric->rotated_, metric->before_.begin());
      metric->rotate(*rotations);
      std::copy_n(metric->after_.begin(), metric->rotated_, velocity.begin());
    }
  }

  void whiten(View gradient, Vector& force) {
    force.resize(dim_);
    if (is_diagonal()) {
      std::copy_n(gradient.begin(), rotated_, before_.begin());
      rotate(onto_axes_);
      for (std::size_t i = 0; i < rotated_; ++i)
        force[i] = scale_[i] * after_[i];
      for (std::size_t i = rotated_; i < dim_; ++i)
        force[i] = scale_[i] * gradient[i];
    } else {
      std::ranges::fill(force, 0.0);
      for (std::size_t i = 0; i < dim_; ++i)
        add_scaled(force, gradient[i], row(i));
    }
  }

  void drift(View from, View velocity, double time, std::span<double> to) {
    if (is_diagonal()) {
      for (std::size_t i = 0; i < rotated_; ++i)
        before_[i] = static_cast<float>(scale_[i] * velocity[i]);
      rotate(from_axes_);
      for (std::size_t i = 0; i < rotated_; ++i)
        to[i] = from[i] + time * after_[i];
      for (std::size_t i = rotated_; i < dim_; ++i)
        to[i] = from[i] + time * (scale_[i] * velocity[i]);
    } else {
      for (std::size_t i = 0; i < dim_; ++i)
        to[i] = from[i] + time * dot(row(i), velocity);
    }
  }

private:
  bool is_diagonal() const { return scale_.size() == dim_; }
  View row(std::size_t i) const { return View(scale_).subspan(i * dim_, dim_); }

  void rotate(std::vector<Rotation>& rotations) {
    Index start = 0;
    for (Rotation& rotation : rotations) {
      rotation.apply(&before_[start], &after_[start], scratch_.data());
      start += rotation.size();
    }
  }

  Vector scale_;
  std::size_t dim_, rotated_ = 0;
  std::vector<Rotation> onto_axes_, from_axes_;
  Aligned<float> before_, after_; // the rotated coordinates
  std::vector<Strip> scratch_;
};

} // namespace credent
