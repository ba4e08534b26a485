/* What the trace engine does when the runner takes the target's place. */
#include "compare.h"
#include "lockstep.h"
#include "machine.h"
#include "served.h"
#include "threads.h"

#include <sys/syscall.h>

enum { CLONE3 = 435 };

/* The records cannot show what the runner does, so the runs meet first. */
void sgs_follower_interrupt(uint64_t address, uint64_t size) {
    sgs_lockstep_meet((const uint8_t *)address, size); /* NOLINT(performance-no-int-to-ptr) */
}

void sgs_follower_wrote(const void *bytes, size_t size) {
    (void)bytes, (void)size;
}

/* Every routine is traced as it is. */
bool sgs_follower_takes(const uint8_t *instruction) {
    (void)instruction;
    return false;
}

bool sgs_follower_take(const uint8_t *instruction) {
    (void)instruction;
    return false;
}

void sgs_follower_system_call(void) {
    const uint64_t number = SGS_TARGET(RAX);
    if (sgs_follows_history && sgs_serve_thread_call()) {
        return;
    }
    if (number == SYS_clone || number == CLONE3 || number == SYS_fork || number == SYS_vfork) {
        sgs_refuse("starts a thread or a process");
    }
    sgs_make_system_call();
}
