/* What the tracker keeps for each thread. */
#include "call_stack.h"
#include "effect.h"
#include "threads.h"

static sgs_register_shadow shadows[SGS_MAX_THREADS];

void sgs_follower_start_thread(size_t number) {
    shadows[number] = *sgs_shadow;
    sgs_calls_start_thread(number);
}

void sgs_follower_switch_threads(size_t from, size_t to) {
    shadows[from] = *sgs_shadow;
    *sgs_shadow = shadows[to];
    sgs_calls_switch_to(to);
    sgs_thread_base = sgs_base_of_thread(to);
}
