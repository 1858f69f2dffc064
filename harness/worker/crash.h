/* Says where a worker crashed. It writes only addresses, as protocol.h describes, and the parent
 * looks them up, since little is safe in a process whose heap may be damaged. */
#pragma once

/* From now on a fatal signal first writes the stack. A sanitizer's own handlers are left alone. */
void crash_watch(void);
