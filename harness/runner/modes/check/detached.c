/* A detached verifier is also given signatures of the wrong length beside an intact message,
 * which no signed message can express. */
#include "check.h"
#include "random.h"
#include "watch.h"

#include <dlfcn.h>
#include <string.h>

typedef int sign_function(uint8_t *sig, unsigned long long *siglen, const uint8_t *m,
                          unsigned long long mlen, const uint8_t *sk);
typedef int verify_function(const uint8_t *sig, unsigned long long siglen, const uint8_t *m,
                            unsigned long long mlen, const uint8_t *pk);

const char *sgs_must_reject_resized(const sgs_fixture *fixture, long change) {
    sign_function *sign = dlsym(fixture->target.handle, "sigscope_target_signature");
    verify_function *verify = dlsym(fixture->target.handle, "sigscope_target_verify");
    if (!sign || !verify) {
        return NULL;
    }
    sgs_describe_case("a detached signature, its length changed by %+ld", change);
    sgs_random_start(fixture->seed);
    sgs_watch(0, sgs_case_description(), fixture->seed);
    sgs_buffer message = sgs_buffer_copy(fixture->good.message, SGS_AT_GUARD);
    sgs_buffer whole = sgs_buffer_new(fixture->target.sig_bytes, SGS_ALIGNED);
    unsigned long long size = whole.size;
    if (sign(whole.bytes, &size, message.bytes, message.size, fixture->good.sk.bytes) ||
        size > whole.size) {
        return "signing returned an error";
    }
    if (change < 0 && (unsigned long long)-change > size) {
        return NULL;
    }
    sgs_buffer resized = sgs_buffer_new(size + change, SGS_AT_GUARD);
    memset(resized.bytes, 0, resized.size);
    memcpy(resized.bytes, whole.bytes, change < 0 ? resized.size : size);
    int status =
        verify(resized.bytes, resized.size, message.bytes, message.size, fixture->good.pk.bytes);
    return status == 0 ? "verification accepted it" : NULL;
}
