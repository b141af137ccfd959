cmake_minimum_required(VERSION 3.18...3.31)
project(credent LANGUAGES CXX)

# The kernel's vector types are beyond MSVC, and GCC cannot align Windows' stack for AVX.
if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR "On Windows, Credent builds with Clang for MinGW-w64. See docs/install.md.")
endif()

option(CREDENT_PORTABLE "Build every instruction set, for a wheel that others will install" OFF)
option(CREDENT_STRICT "Treat warnings as errors" OFF)
option(CREDENT_EMULATE "Also build AVX-512's 16 lanes out of AVX2, for testing" OFF)
option(CREDENT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The kernel's loops are unrolled by hand. -O3 gains it nothing, and takes longer to compile.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# Each file would otherwise parse and instantiate the same headers.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(CREDENT_SANITIZE)
  # At -O2, the instrumented kernel takes several times as long to compile.
  add_compile_options(-Og -fsanitize=address,undefined -fno-sanitize-recover=all
    -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(WIN32)
  # Python's header sets this for MSVC alone.
  add_compile_definitions(MS_WIN64)
  # Python does not look along the PATH for a module's libraries, so each carries its runtime.
  add_link_options(-static -s)
endif()

# One module per instruction set, from the same sources. Further arguments are its compiler flags.
function(add_core name)
  set(target _core_${name})
  # NOMINSIZE turns off nanobind's -Os.
  nanobind_add_module(${target} NOMINSIZE NB_SUPPRESS_WARNINGS
    cpp/module.cpp cpp/bind_network.cpp cpp/bind_samplers.cpp)
  # Renaming the namespace keeps each module's types apart in nanobind's registry.
  target_compile_definitions(${target} PRIVATE CREDENT_MODULE=${target} credent=credent_${name})
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=fast -fno-math-errno
    $<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize -fvect-cost-model=dynamic> ${ARGN} $<$<BOOL:${CREDENT_STRICT}>:-Werror>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_compile_definitions(_core_baseline PRIVATE CREDENT_BUILT_${name})
  install(TARGETS ${target} LIBRARY DESTINATION credent/_models/compiled)
endfunction()

# Sets `result` to this processor's best instruction set, or to nothing if that cannot be found out.
function(find_best_instruction_set result)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.cpp)
  file(WRITE ${probe} [[
    #include "processor.hpp"
    #include <cstdio>
    int main() {
      using namespace credent;
      std::printf(supports_avx512() ? "avx512" : supports_avx2() ? "avx2" : "baseline");
    }]])
  try_run(status is_compiled ${CMAKE_CURRENT_BINARY_DIR} ${probe}
    CMAKE_FLAGS -DINCLUDE_DIRECTORIES=${CMAKE_CURRENT_SOURCE_DIR}/cpp RUN_OUTPUT_VARIABLE best)
  if(is_compiled AND status EQUAL 0)
    set(${result} ${best} PARENT_SCOPE)
  endif()
endfunction()

set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
set(emulated_flags ${avx2_flags} -DCREDENT_EMULATED -Wno-psabi)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  if(NOT CREDENT_PORTABLE AND NOT CMAKE_CROSSCOMPILING)
    find_best_instruction_set(best_set)
  endif()
  if(NOT best_set)
    set(wide_sets avx2 avx512)
  elseif(NOT best_set STREQUAL "baseline")
    set(wide_sets ${best_set})
    # Here the baseline only keeps Credent running if it is moved to an older processor.
    set(baseline_flags -O1 -fno-tree-vectorize)
  endif()
  if(CREDENT_EMULATE)
    list(APPEND wide_sets emulated)
  endif()
endif()

foreach(name baseline ${wide_sets})
  add_core(${name} ${${name}_flags})
endforeach()
# No step of a sampler waits on nanobind's own library.
if(TARGET nanobind-static AND NOT CREDENT_SANITIZE)
  target_compile_options(nanobind-static PRIVATE -O1)
endif()
