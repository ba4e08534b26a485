/* Signs a message, verifies it, and shows that an altered message is rejected.
 *
 *     cc example.c $(pkg-config --cflags --libs sigscope-biscuit) -o example
 */
#include <stdio.h>

#include <sigscope_biscuit.h>

int main(void) {
    uint8_t pk[SIGSCOPE_BISCUIT_128F_PUBLIC_KEY_BYTES], sk[SIGSCOPE_BISCUIT_128F_SECRET_KEY_BYTES];
    uint8_t signature[SIGSCOPE_BISCUIT_128F_SIGNATURE_BYTES];
    uint8_t message[] = "Two sugars, please.";

    if (sigscope_biscuit_128f_keygen(pk, sk) != SIGSCOPE_BISCUIT_OK ||
        sigscope_biscuit_128f_sign(signature, message, sizeof message, sk) != SIGSCOPE_BISCUIT_OK) {
        perror("no randomness");
        return 1;
    }
    printf("signed with the %s back end: %zu bytes\n", sigscope_biscuit_backend(),
           sizeof signature);

    for (int altered = 0; altered <= 1; altered++) {
        message[0] ^= (uint8_t)altered;
        const int status =
            sigscope_biscuit_128f_verify(signature, sizeof signature, message, sizeof message, pk);
        printf("%s message: %s\n", altered ? "altered" : "original",
               status == SIGSCOPE_BISCUIT_OK ? "valid" : "invalid");
    }
    return 0;
}
