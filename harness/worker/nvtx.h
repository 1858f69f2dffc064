/* Records the NVTX calls of a plugin and its libraries. Each has its own copy of NVTX, which at its
 * first call loads the library that NVTX_INJECTION64_PATH names, and lets that fill in its
 * functions. That library is nvtx_relay.c, which passes the offer on to the worker. */
#pragma once

typedef const void *nvtx_table_getter(unsigned table);
typedef int nvtx_initializer(nvtx_table_getter *get_table);

/* Before the plugin is loaded. Ranges then go to the recorder. */
void nvtx_listen(void);
