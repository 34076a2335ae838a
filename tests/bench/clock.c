// Prints the processor's clock in GHz, for machines without cycle counters: an addition that needs the result
// of the one before takes one cycle.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { RUNS = 50, ADDITIONS = 1 << 23 };

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void) {
    double fastest = 0;
    for (int run = 0; run < RUNS; run++) {
        uint64_t sum = 0, step = 1;
        double start = cpu_nanoseconds();
#pragma GCC unroll 16
        for (int i = 0; i < ADDITIONS; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum), "+r"(step)); // so that the compiler knows neither
        }
        double gigahertz = ADDITIONS / (cpu_nanoseconds() - start);
        fastest = gigahertz > fastest ? gigahertz : fastest;
    }
    printf("%.2f\n", fastest);
    return 0;
}
