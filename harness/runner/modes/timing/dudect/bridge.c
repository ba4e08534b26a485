#include "bridge.h"

#include <stdio.h>
#include <string.h>

#define DUDECT_IMPLEMENTATION
#include <dudect.h>

static const sgs_dudect_batch *current;
static dudect_ctx_t context;

void prepare_inputs(dudect_config_t *c, uint8_t *input_data, uint8_t *classes) {
    (void)c;
    current->stage(input_data, classes);
}

uint8_t do_one_computation(uint8_t *data) {
    current->call(data);
    return 0;
}

__attribute__((visibility("default"))) int sgs_dudect_run(const sgs_dudect_batch *batch) {
    static dudect_config_t config;
    if (batch->restart) {
        if (current) {
            dudect_free(&context);
        }
        config.chunk_size = batch->slot_bytes;
        config.number_measurements = batch->samples;
        dudect_init(&context, &config);
    }
    current = batch;
    int found = dudect_main(&context) == DUDECT_LEAKAGE_FOUND;
    fflush(stdout);

    double moments[DUDECT_TESTS][3][2];
    for (size_t i = 0; i < DUDECT_TESTS; i++) {
        memcpy(moments[i][0], context.ttest_ctxs[i]->n, sizeof moments[i][0]);
        memcpy(moments[i][1], context.ttest_ctxs[i]->mean, sizeof moments[i][1]);
        memcpy(moments[i][2], context.ttest_ctxs[i]->m2, sizeof moments[i][2]);
    }
    batch->emit("durations", context.exec_times, batch->samples * sizeof(int64_t));
    batch->emit("cuts", context.percentiles, DUDECT_NUMBER_PERCENTILES * sizeof(int64_t));
    batch->emit("moments", moments, sizeof moments);
    return found;
}
