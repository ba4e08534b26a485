/* A stand-in with the interface of dudect.h, for tests. It times nothing: every duration is 100 or
 * 101, and those of class 0 are longer by the environment's STANDIN_LEAK. With STANDIN_ONCE set,
 * that holds only until the first dudect_free(). */
#include <stdint.h>
#include <stdlib.h>

#define DUDECT_NUMBER_PERCENTILES 1
#define DUDECT_TESTS 1

typedef struct {
    size_t chunk_size, number_measurements;
} dudect_config_t;
typedef struct {
    double mean[2], m2[2], n[2];
} ttest_ctx_t;
typedef struct {
    dudect_config_t config;
    ttest_ctx_t test, *ttest_ctxs[DUDECT_TESTS];
    int64_t *exec_times, percentiles[DUDECT_NUMBER_PERCENTILES];
    uint8_t *inputs, *classes;
} dudect_ctx_t;
enum { DUDECT_LEAKAGE_FOUND, DUDECT_NO_LEAKAGE_EVIDENCE_YET };

void prepare_inputs(dudect_config_t *c, uint8_t *input_data, uint8_t *classes);
uint8_t do_one_computation(uint8_t *data);

/* The real header defines this too, and the target must not get it. */
void randombytes(uint8_t *out, size_t size) {
    (void)out, (void)size;
    abort();
}

static int was_freed;

static void dudect_init(dudect_ctx_t *context, const dudect_config_t *config) {
    size_t count = config->number_measurements;
    *context = (dudect_ctx_t){.config = *config,
                              .ttest_ctxs = {&context->test},
                              .exec_times = calloc(count, sizeof(int64_t)),
                              .inputs = calloc(count, config->chunk_size),
                              .classes = calloc(count, 1)};
}

static void dudect_free(dudect_ctx_t *context) {
    free(context->exec_times);
    free(context->inputs);
    free(context->classes);
    was_freed = 1;
}

static int dudect_main(dudect_ctx_t *context) {
    const char *setting = getenv("STANDIN_LEAK");
    long leak = setting && !(was_freed && getenv("STANDIN_ONCE")) ? strtol(setting, NULL, 10) : 0;
    ttest_ctx_t *test = &context->test;
    prepare_inputs(&context->config, context->inputs, context->classes);
    for (size_t i = 0; i < context->config.number_measurements; i++) {
        do_one_computation(context->inputs + i * context->config.chunk_size);
        uint8_t arm = context->classes[i];
        context->exec_times[i] = 100 + (int64_t)(i % 2) + (arm ? 0 : leak);
        test->n[arm]++;
        test->mean[arm] += ((double)context->exec_times[i] - test->mean[arm]) / test->n[arm];
        test->m2[arm] += 0.25;
    }
    return leak ? DUDECT_LEAKAGE_FOUND : DUDECT_NO_LEAKAGE_EVIDENCE_YET;
}
