// Ends a program with a message, rather than an illegal instruction, on a processor that is older
// than the one that the core was built for.
#include <cstdio>
#include <cstdlib>

#if defined(__x86_64__)

#define NADIR_REQUIRE(feature, name)                                           \
  if (!__builtin_cpu_supports(feature)) {                                      \
    std::fputs("This build of Nadir needs a processor with " name              \
               ", which this one lacks.\n"                                     \
               "Build Nadir from source on this machine, with tools/build.\n", \
               stderr);                                                        \
    std::_Exit(EXIT_FAILURE);                                                  \
  }

// It runs before the core's static initialisers, and is itself built for any x86-64.
extern "C" [[gnu::constructor(101), gnu::target("arch=x86-64")]] void NadirCheckProcessor() {
  __builtin_cpu_init();
#if defined(__AVX2__)
  NADIR_REQUIRE("avx2", "AVX2")
#endif
#if defined(__FMA__)
  NADIR_REQUIRE("fma", "FMA")
#endif
#if defined(__BMI2__)
  NADIR_REQUIRE("bmi2", "BMI2")
#endif
#if defined(__AVX512F__)
  NADIR_REQUIRE("avx512f", "AVX-512")
#endif
}

#else

extern "C" void NadirCheckProcessor() {}

#endif
