#ifndef MQDSS_TESTS_EXPECT_H
#define MQDSS_TESTS_EXPECT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(int holds, const char *condition, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: expected %s\n", line, condition);
        exit(1);
    }
}

/* The top bits of Knuth's MMIX generator, from a fixed seed. */
static inline uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

#endif
