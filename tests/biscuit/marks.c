/* Marks bytes 1 to 3 secret, releases byte 2, and branches on the byte that argv[1] names. */
#include "marks.h"
#include "expect.h"

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    uint8_t bytes[5] = {9, 9, 9, 9, 9};
    SIGSCOPE_SECRET(bytes + 1, 3);
    SIGSCOPE_DECLASSIFY(bytes + 2, 1, "the test says so");
    if (bytes[argv[1][0] - '0'] == 9) {
        puts("unchanged");
    }
    return 0;
}
