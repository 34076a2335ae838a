// cmocka, with the headers that it needs first, and what most tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "renderer/base/work.h"

#include <math.h>

// A test whose `work` runs on the calling thread, in an arena that is dropped afterwards.
#define TEST(name)                                                                                           \
    static void name##_body(const TaskContext *work);                                                        \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        TaskContext work = {.arena = arena_create(NULL), .isa = isa_best()};                                 \
        name##_body(&work);                                                                                  \
        arena_destroy(work.arena);                                                                           \
    }                                                                                                        \
    static void name##_body([[maybe_unused]] const TaskContext *work)

// Unlike assert_true, this tells the static analyser that the test ends here.
#define require(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
#define assert_near(actual, expected, tolerance)                                                             \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)

_Noreturn void check_failed(const char *condition, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *what, const char *file,
                int line);

// Threads that start for each parallel_for and are never stopped. They live in the arena.
const Threads *threads_for_test(Arena *arena, unsigned count);

// Seeded random numbers: start with any value.
typedef struct Random {
    uint64_t state;
} Random;

uint32_t random_bits(Random *random);
double random_between(Random *random, double low, double high);
