/* Inside process/: words for how a worker ended. Each writes the process's reason. */
#pragma once

#include "process/process.h"

enum { EXPLANATION_NO_STATUS = -1 };

/* The whole of it, from the wait status of a worker that should not have ended, or not so. */
enum process_outcome explanation_of_end(struct process *process, int status, bool was_to_exit);

/* Adds what the worker was doing, the last thing that it printed, and where it crashed. A
 * sanitizer's finding takes the place of all but the last. */
void explanation_add_circumstances(struct process *process);
