// A category's one-hot inputs are constant except at the row's level. So a layer looks up that
// level's weights instead of multiplying by all of them.
#pragma once

#include <span>

#include "tiles.hpp"

namespace credent {

// An input is −centres[input], plus 1 in the rows where one of `codes` (row, category) names it.
struct Levels {
  const std::int32_t* codes;
  Index n_categories;
  std::span<const float> centres;

  const std::int32_t* of(Index row) const { return codes + row * n_categories; }
};

// The weights from these inputs are a table (input, unit). Each thread needs its own copy.
class Lookups {
public:
  Lookups(Levels levels, Index units)
      : levels_(levels), units_(units), width_(vectors_for(units)),
        table_(levels.centres.size() * width_), gradient_(table_.size()), base_(width_),
        strips_(width_ * kLanes) {}

  Index n_weights() const { return std::ssize(levels_.centres) * units_; }

  void begin(const float* weights) {
    std::ranges::fill(base_, Vec{});
    std::ranges::fill(gradient_, Vec{});
    for (Index input = 0; input < std::ssize(levels_.centres); ++input) {
      std::memcpy(&table_[input * width_], weights + input * units_, units_ * sizeof(float));
      for (Index v = 0; v < width_; ++v)
        base_[v] -= levels_.centres[input] * table_[input * width_ + v];
    }
  }

  // What these inputs add to each unit. Before `backward`, the caller puts their deltas there.
  Strip* forward(std::span<const std::int32_t> rows) {
    for_each_square(rows, [&](std::span<const std::int32_t> some, Index v, Index vector) {
      Vec square[kLanes] = {};
      for (Index lane = 0; lane < std::ssize(some); ++lane) {
        Vec sum = base_[v];
        for (Index category = 0; category < levels_.n_categories; ++category)
          sum += table_[levels_.of(some[lane])[category] * width_ + v];
        square[lane] = sum;
      }
      transpose(square);
      for (Index lane = 0; lane < kLanes; ++lane)
        strips_[v * kLanes + lane][vector] = square[lane];
    });
    return strips_.data();
  }

  void backward(std::span<const std::int32_t> rows) {
    for_each_square(rows, [&](std::span<const std::int32_t> some, Index v, Index vector) {
      Vec square[kLanes];
      for (Index lane = 0; lane < kLanes; ++lane)
        square[lane] = strips_[v * kLanes + lane][vector];
      transpose(square);
      for (Index lane = 0; lane < std::ssize(some); ++lane)
        for (Index category = 0; category < levels_.n_categories; ++category)
          gradient_[levels_.of(some[lane])[category] * width_ + v] += square[lane];
    });
  }

  // Writes the gradient of all the tiles since `begin`.
  void end(float* gradient) {
    std::ranges::fill(base_, Vec{});
    for (std::size_t i = 0; i < gradient_.size(); ++i)
      base_[i % width_] += gradient_[i] / static_cast<float>(levels_.n_categories);
    for (Index input = 0; input < std::ssize(levels_.centres); ++input) {
      for (Index v = 0; v < width_; ++v)
        gradient_[input * width_ + v] -= levels_.centres[input] * base_[v];
      std::memcpy(gradient + input * units_, &gradient_[input * width_], units_ * sizeof(float));
    }
  }

private:
  // A square is a vector of rows by a vector of units.
  template <class Body> void for_each_square(std::span<const std::int32_t> rows, Body body) const {
    for (std::size_t first = 0; first < rows.size(); first += kLanes)
      for (Index v = 0; v < width_; ++v)
        body(rows.subspan(first, std::min<std::size_t>(kLanes, rows.size() - first)), v,
             first / kLanes);
  }

  Levels levels_;
  Index units_, width_;
  std::vector<Vec> table_, gradient_, base_;
  std::vector<Strip> strips_;
};

} // namespace credent
