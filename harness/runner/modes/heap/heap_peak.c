/* Finds the heap peak of each operation, over `runs` rounds. */
#include "ledger.h"
#include "runner.h"
#include "target.h"

void sgs_run_mode(void) {
    sgs_target target = sgs_target_load(0);
    sgs_round round = sgs_round_create(&target, sgs_option_u64("message_bytes", 32));
    for (uint64_t run = 0; run < sgs_option_u64("runs", 1); run++) {
        for (sgs_op op = SGS_KEYGEN; op < SGS_OP_COUNT; op++) {
            sgs_round_prepare(&round, op, sgs_option_u64("seed", 0) + run);
            sgs_ledger_open();
            sgs_round_call(&round);
            size_t peak = sgs_ledger_close();
            if (!sgs_round_check(&round)) {
                return;
            }
            sgs_emit("\"event\":\"peak\",\"op\":\"%s\",\"peak\":%zu", sgs_op_names[op], peak);
        }
    }
}
