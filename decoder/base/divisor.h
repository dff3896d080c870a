#pragma once

#include <stdint.h>

/* The greatest one. That of 0 and a number is the number. */
static inline uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (a) {
        uint64_t rest = b % a;
        b = a;
        a = rest;
    }
    return b;
}
