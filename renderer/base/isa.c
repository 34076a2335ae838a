#include "renderer/base/isa.h"

const char *isa_name(Isa isa) { return isa == ISA_AVX2 ? "avx2" : "baseline"; }

bool isa_available(Isa isa) {
#ifdef __x86_64__
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#endif
    return isa == ISA_BASELINE;
}

Isa isa_best(void) { return isa_available(ISA_AVX2) ? ISA_AVX2 : ISA_BASELINE; }
