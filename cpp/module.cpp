// Built once per instruction set, as separate modules, so that no wide instruction can reach the
// baseline build through an inline function that the linker merges.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "processor.hpp"

namespace {

// Those that were built and that this processor supports, best first.
std::vector<std::string> supported_instruction_sets() {
  std::vector<std::string> names;
#if defined(CREDENT_BUILT_avx512)
  if (credent::supports_avx512())
    names.emplace_back("avx512");
#endif
#if defined(CREDENT_BUILT_avx2)
  if (credent::supports_avx2())
    names.emplace_back("avx2");
#endif
  names.emplace_back("baseline");
#if defined(CREDENT_BUILT_emulated)
  if (credent::supports_avx2())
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
