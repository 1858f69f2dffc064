/* Signals that come from outside a sample, or from a limit, say nothing about its plugin. Whichever
 * process gets one tells the parent on stderr, the one channel that every rank has. */
#pragma once

#include <signal.h>

/* Those that ask a process to end. The supervisor starts with them blocked. */
void signals_add_endings(sigset_t *set);

/* Writes a line for the parent. Safe in a handler. */
void signals_write(const char *line);

/* Tells of signal `number`, unless `sender` belongs to the sample. Safe in a handler. */
void signals_tell(int number, pid_t sender);

/* Unblocks all signals, and from now on tells of each before it has its usual effect. */
void signals_watch(void);
