// The multinomial no-U-turn sampler (Betancourt, arXiv 1701.02434, appendix A).
#pragma once

#include "transitions.hpp"

namespace credent {

class Nuts {
public:
  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    spares_.resize(tuning.max_depth);
    draw_velocity<Hamiltonian>(chain);
    for (End& end : ends_) {
      end.point = chain.point;
      end.momentum = chain.velocity;
      end.energy_error = 0;
    }
    start_tree(whole_, ends_[0], 1);
    Walk walk{landscape, chain.random, tuning.energy_limit};
    bool forward = true;
    for (int depth = 0; depth < tuning.max_depth; ++depth) {
      if (chain.random.uniform() < 0.5) {
        forward = !forward;
        std::swap(whole_.first, whole_.last);
      }
      Tree& extension = spares_[depth];
      if (!grow(extension, depth, ends_[forward], forward ? tuning.step_size : -tuning.step_size,
                walk))
        break;
      // Favouring the newer half moves the chain further, and keeps it exact.
      if (!join(whole_, extension, depth,
                chain.random.uniform() * whole_.weight < extension.weight))
        break;
    }
    std::swap(chain.point, whole_.candidate);
    return {walk.acceptances / walk.steps, walk.divergences, whole_.candidate_error};
  }

private:
  // Weights are relative to the start's, and their sum must not overflow. In equilibrium, a state
  // this much more probable than the start is never met.
  static constexpr double kMaxLogWeight = 600;

  struct End {
    Point point;
    Vector momentum;
    double energy_error = 0;
  };

  // `first` and `last` are the momenta at its ends, in the order of growth.
  struct Tree {
    Vector first, last, momentum_sum;
    Point candidate;
    double candidate_error = 0, weight = 0;
  };

  struct Walk {
    Landscape& landscape;
    Random& random;
    double energy_limit, steps = 0, acceptances = 0, divergences = 0;
  };

  static void start_tree(Tree& tree, const End& end, double weight) {
    tree.first = tree.last = tree.momentum_sum = end.momentum;
    tree.candidate = end.point;
    tree.candidate_error = end.energy_error;
    tree.weight = weight;
  }

  // Takes 2^depth steps from `end`. Returns false if they diverge or make a U-turn.
  bool grow(Tree& tree, int depth, End& end, double step_size, Walk& walk) {
    if (depth == 0) {
      end.energy_error +=
          leapfrog<Hamiltonian>(walk.landscape, end.point, end.momentum, step_size, end.point);
      ++walk.steps;
      const double weight = std::exp(std::min(-end.energy_error, kMaxLogWeight));
      walk.acceptances += std::min(weight, 1.0);
      if (end.energy_error > walk.energy_limit) {
        walk.divergences = 1;
        return false;
      }
      start_tree(tree, end, weight);
      return true;
    }
    Tree& later = spares_[depth - 1];
    if (!grow(tree, depth - 1, end, step_size, walk) ||
        !grow(later, depth - 1, end, step_size, walk))
      return false;
    return join(tree, later, depth - 1,
                walk.random.uniform() * (tree.weight + later.weight) < later.weight);
  }

  // Appends `later` to `tree`, both of `depth`. Returns false if the result makes a U-turn.
  static bool join(Tree& tree, Tree& later, int depth, bool take_later) {
    if (take_later) {
      std::swap(tree.candidate, later.candidate);
      tree.candidate_error = later.candidate_error;
    }
    tree.weight += later.weight;
    // Checking the two spans that just cross the join catches U-turns that the other checks miss.
    bool onward =
        depth == 0 || (heads_on(tree.first, later.first, tree.momentum_sum, later.first) &&
                       heads_on(tree.last, later.last, tree.last, later.momentum_sum));
    add_scaled(tree.momentum_sum, 1, later.momentum_sum);
    onward =
        onward && dot(tree.first, tree.momentum_sum) > 0 && dot(later.last, tree.momentum_sum) > 0;
    std::swap(tree.last, later.last);
    return onward;
  }

  // Whether both ends of a span still move along its summed momentum, a + b.
  static bool heads_on(View first, View last, View a, View b) {
    return dot(first, a) + dot(first, b) > 0 && dot(last, a) + dot(last, b) > 0;
  }

  End ends_[2];
  Tree whole_;
  std::vector<Tree> spares_; // one for each depth
};

} // namespace credent
