#pragma once

/* The bytes that this process can still take: the least that the RAM, its cgroups and RLIMIT_AS
 * leave. `root` is "/", or a folder with a made-up proc/ and sys/. */
double headroom_bytes(const char *root);
