/* The process between the parent and a worker, which sees to it that nothing is left running.
 *
 * It has its own session, so signals meant for the parent's group pass it by, and it adopts every
 * orphan below it. When the worker ends, or the lifeline closes because the parent wants that or
 * has died, it kills all its descendants. On the lifeline it sends two ints: the worker's process
 * id, and at the end the worker's wait status.
 *
 * A tool that has the terminal stays in the parent's session and group, and so does its supervisor,
 * so that the shell's job control takes them all for one job. */
#pragma once

#include <stdbool.h>

/* Forks, and returns in the worker only, with signals blocked. A worker that is a launcher is first
 * asked to end, since only it can clear up after its ranks on other machines. */
void supervisor_start(bool is_launcher);
