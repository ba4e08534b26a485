#ifndef SGS_TESTS_BISCUIT_EXPECT_H
#define SGS_TESTS_BISCUIT_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

/* Like assert, but no flag can switch it off. */
#define EXPECT(condition) expect((condition), #condition, __FILE__, __LINE__)

static inline void expect(int holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
        exit(1);
    }
}

#endif
