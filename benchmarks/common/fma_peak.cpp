// Prints one core's peak float32 rate in GFLOP/s, on vectors of VECTOR_BYTES.
#include <algorithm>
#include <chrono>
#include <cstdio>

using Vector = float __attribute__((vector_size(VECTOR_BYTES)));

// Enough independent sums to fill every FMA pipe, and few enough for AVX2's 16 registers.
constexpr int kSums = 12;
constexpr int kLanes = sizeof(Vector) / sizeof(float);
constexpr long kRounds = 2'000'000;

// Volatile, so that the compiler can neither work out the sums nor drop them.
volatile float source = 0.5f, sink;

double gigaflops() {
  const auto start = std::chrono::steady_clock::now();
  const Vector factor = Vector{} + source, term = Vector{} + source;
  Vector sums[kSums];
  for (Vector& sum : sums)
    sum = Vector{} + source;
  for (long round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums)
      sum = sum * factor + term;
  }
  for (const Vector sum : sums)
    for (int lane = 0; lane < kLanes; ++lane)
      sink = sum[lane];
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return 2.0 * kLanes * kSums * kRounds / time.count();
}

int main() {
  double best = 0;
  for (int repeat = 0; repeat < 100; ++repeat)
    best = std::max(best, gigaflops());
  std::printf("%f\n", best);
}
