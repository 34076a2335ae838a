// Instruction sets. A *.simd.c file is compiled once for each, with ISA defined as its name.
#pragma once

typedef enum Isa { ISA_BASELINE, ISA_AVX2, ISA_COUNT } Isa;

const char *isa_name(Isa isa);
// Whether this build has it and this processor runs it.
bool isa_available(Isa isa);
Isa isa_best(void);

// A way into the kernels from ordinary code: declare it with KERNEL_ENTRY(FunctionType, name), define it as
// KERNEL(name), and get a pointer to it with KERNEL_FOR(isa, name).
#ifdef __x86_64__
#define KERNEL_ENTRY(Type, name) Type name##_baseline, name##_avx2
#define KERNEL_FOR(isa, name) ((isa) == ISA_AVX2 ? name##_avx2 : name##_baseline)
#else
#define KERNEL_ENTRY(Type, name) Type name##_baseline
#define KERNEL_FOR(isa, name) ((void)(isa), name##_baseline)
#endif
#define KERNEL(name) ISA_JOIN(name, ISA)

// Ends the declaration of a function that only kernels call, and gives each build of it its own symbol.
#define PER_ISA(name) __asm__(#name "_" ISA_QUOTE(ISA))

#define ISA_JOIN(name, isa) ISA_JOIN_EXPANDED(name, isa)
#define ISA_JOIN_EXPANDED(name, isa) name##_##isa
#define ISA_QUOTE(isa) ISA_QUOTE_EXPANDED(isa)
#define ISA_QUOTE_EXPANDED(isa) #isa
