/* A reduction that is done whether or not a lane needs it. */
#include "../vectors.h"

static VECTOR_CODE void kernel(words *output, const words *secret) {
    words sum = MIX(secret[0]);
    *output = sum + (sum >> 31 & 3329);
}
