#include "base/interrupt.h"

#include "base/memory.h"

#include <signal.h>

static volatile sig_atomic_t arrived, pauses;

static void note(int number) {
    if (number == SIGCONT)
        pauses++;
    else
        arrived = number;
}

void interrupt_watch(void) {
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction old, action = {.sa_handler = note, .sa_flags = SA_RESTART};
        sigaction(watched[i], NULL, &old);
        if (watched[i] != SIGHUP || old.sa_handler != SIG_IGN) /* respect nohup */
            sigaction(watched[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN); /* a closed log should be a failed write, not the end of the sweep */
}

int interrupt_pauses(void) {
    signal(SIGCONT, note);
    return pauses;
}

int interrupt_signal(void) {
    return arrived;
}

void interrupt_pass_on(void) {
    if (arrived) {
        signal(arrived, SIG_DFL);
        raise(arrived);
    }
}
