// What an x86-64 processor supports. The build asks it too, to choose what to compile.
#pragma once

namespace credent {

#if defined(__x86_64__)
// The compiler's check includes whether the operating system saves the registers.
inline bool supports_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

inline bool supports_avx512() {
  return supports_avx2() && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

} // namespace credent
