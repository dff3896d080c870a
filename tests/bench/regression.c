/* A fixed amount of work in twelve functions. -DEXTRA_PERCENT=N gives `encode` N% more. */
#include <stdint.h>

#ifndef EXTRA_PERCENT
#define EXTRA_PERCENT 0
#endif

static volatile uint64_t state = 1;

/* Each step needs the last one's result, so the compiler can drop none. */
#define STAGE(name, steps)                                                                         \
    __attribute__((noinline)) static void name(void) {                                             \
        uint64_t value = state;                                                                    \
        for (int i = 0; i < (steps); i++)                                                          \
            value = (value ^ (value >> 29)) * UINT64_C(0x9e3779b97f4a7c15) + __LINE__;             \
        state = value;                                                                             \
    }

STAGE(encode, 1000 * (100 + EXTRA_PERCENT))
STAGE(parse, 120000)
STAGE(lookup, 80000)
STAGE(render, 60000)
STAGE(validate, 50000)
STAGE(checksum, 40000)
STAGE(route, 25000)
STAGE(escape, 15000)
STAGE(audit, 6000)
STAGE(count, 3000)
STAGE(trim, 800)
STAGE(tick, 200)

int main(void) {
    void (*const stages[])(void) = {encode, parse,  lookup, render, validate, checksum,
                                    route,  escape, audit,  count,  trim,     tick};
    for (int round = 0; round < 300; round++)
        for (unsigned i = 0; i < sizeof stages / sizeof *stages; i++)
            stages[i]();
    return 0;
}
