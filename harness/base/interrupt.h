/* Turns Ctrl-C, SIGTERM and SIGHUP into a flag, so that a sweep can save its result first. */
#pragma once

void interrupt_watch(void);

/* The signal that arrived, or 0. */
int interrupt_signal(void);

/* How often this process has been stopped and continued, since the first call. */
int interrupt_pauses(void);

/* If a signal arrived, dies of it, as the shell expects. */
void interrupt_pass_on(void);
