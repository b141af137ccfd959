// Built once per instruction set, as separate modules, so that no wide instruction can reach the
// baseline build through an inline function that the linker merges.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace {

// Best first. The compiler's check includes whether the operating system saves the registers.
std::vector<std::string> supported_instruction_sets() {
  std::vector<std::string> names;
#if defined(CREDENT_X86_BUILDS)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    names.emplace_back("avx512");
  if (avx2)
    names.emplace_back("avx2");
#endif
  names.emplace_back("baseline");
#if defined(CREDENT_EMULATED_BUILD)
  if (avx2)
    names.emplace_back("emulated");
#endif
  return names;
}

} // namespace

NB_MODULE(CREDENT_MODULE, module) {
  // A user's exception can keep its density alive until exit, which is not a leak to report.
  nanobind::set_leak_warnings(false);
  module.def("supported_instruction_sets", supported_instruction_sets);
  credent::bind_samplers(module);
  credent::bind_network(module);
}
