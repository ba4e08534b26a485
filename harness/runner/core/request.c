#include "runner.h"

#include <unistd.h>

bool sgs_receive(void *out, size_t size) {
    int descriptor = (int)sgs_option_u64("request_fd", STDIN_FILENO);
    for (uint8_t *next = out; size > 0;) {
        ssize_t received = read(descriptor, next, size);
        if (received <= 0) {
            return false;
        }
        next += received;
        size -= (size_t)received;
    }
    return true;
}
