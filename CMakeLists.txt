cmake_minimum_required(VERSION 3.18...3.31)
project(credent LANGUAGES CXX)

# The kernel's vector types are beyond MSVC, and GCC cannot align Windows' stack for AVX.
if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR "On Windows, Credent builds with Clang for MinGW-w64. See docs/install.md.")
endif()

option(CREDENT_STRICT "Treat warnings as errors" OFF)
option(CREDENT_EMULATE "Also build AVX-512's 16 lanes out of AVX2, for testing" OFF)
option(CREDENT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(CREDENT_SANITIZE)
  # At -O3, the instrumented kernel takes several times as long to compile.
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all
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
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=fast -fno-math-errno ${ARGN}
    $<$<BOOL:${CREDENT_STRICT}>:-Werror>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  install(TARGETS ${target} LIBRARY DESTINATION credent/_models/compiled)
endfunction()

add_core(baseline)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  target_compile_definitions(_core_baseline PRIVATE CREDENT_X86_BUILDS)
  add_core(avx2 -mavx2 -mfma)
  add_core(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
  if(CREDENT_EMULATE)
    target_compile_definitions(_core_baseline PRIVATE CREDENT_EMULATED_BUILD)
    add_core(emulated -mavx2 -mfma -DCREDENT_EMULATED -Wno-psabi)
  endif()
endif()
