/* Makes `runs` key pairs, and sends each with the number of calls of the generator it took. */
#include "random.h"
#include "runner.h"
#include "target.h"

#include <inttypes.h>

void sgs_run_mode(void) {
    sgs_target target = sgs_target_load(0);
    sgs_round round = sgs_round_create(&target, 0);
    for (uint64_t run = 0; run < sgs_option_u64("runs", 1); run++) {
        sgs_round_prepare(&round, SGS_KEYGEN, sgs_option_u64("seed", 0) + run);
        sgs_round_call(&round);
        if (!sgs_round_check(&round)) {
            return;
        }
        sgs_emit("\"event\":\"random\",\"calls\":%" PRIu64, sgs_random_calls());
        sgs_emit_bytes("pk", round.pk, target.pk_bytes);
        sgs_emit_bytes("sk", round.sk, target.sk_bytes);
    }
}
