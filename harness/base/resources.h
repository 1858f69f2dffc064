/* The memory and the cores that this process may use. */
#pragma once

double resources_memory_bytes(void);

/* The bytes that this process can still take: the least that the RAM, its cgroups and RLIMIT_AS
 * leave. `root` is "/", or a folder with a made-up proc/ and sys/. */
double resources_free_bytes(const char *root);

int resources_affinity_cores(void);

/* The whole cores, at least 1, that the CPU quotas of this process's cgroups allow; or INFINITY. */
double resources_quota_cores(void);
