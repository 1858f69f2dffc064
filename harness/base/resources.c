#include "base/resources.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* What follows `key` at the start of a line, or NULL. Release with free(). */
static char *value_in(const char *folder, const char *name, const char *key) {
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    g_autofree char *pattern = g_strconcat("(?m)^", key, "\\s*(\\S+)", NULL);
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
    return g_strv_length(parts) > 1 ? g_strdup(parts[1]) : NULL;
}

/* NAN if there is none, which fmin() passes over. */
static double number_in(const char *folder, const char *name, const char *key) {
    g_autofree char *value = value_in(folder, name, key);
    return value && g_ascii_isdigit(*value) ? g_ascii_strtod(value, NULL) : NAN;
}

double resources_free_bytes(const char *root) {
    /* Of what a cgroup holds, its page cache does not count, since that gives way. */
    static const struct {
        const char *line, *mount, *limit, *own, *shared;
    } versions[] = {
        {"0::", "sys/fs/cgroup", "memory.max", "anon ", "shmem "},
        {"\\d+:memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss ",
         "total_shmem "},
    };
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    double least = fmin(INFINITY, 1024 * number_in(root, "proc/meminfo", "MemAvailable:"));
    least =
        fmin(least, (double)space.rlim_cur - 1024 * number_in(root, "proc/self/status", "VmSize:"));
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        g_autofree char *group = value_in(root, "proc/self/cgroup", versions[i].line);
        /* Slurm and systemd put the limit on a group further up. */
        for (char *end = group ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
            *end = '\0';
            g_autofree char *folder = g_build_filename(root, versions[i].mount, group, NULL);
            double limit = number_in(folder, versions[i].limit, "");
            least = fmin(least,
                         limit - fmax(0, number_in(folder, "memory.stat", versions[i].own) +
                                             number_in(folder, "memory.stat", versions[i].shared)));
        }
    }
    return fmax(least, 0);
}

int resources_affinity_cores(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                       : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static char *read_cgroup(const char *hierarchy, const char *group, const char *name) {
    g_autofree char *path = g_build_filename("/sys/fs/cgroup", hierarchy, group, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 has two. No quota is "max" or -1. */
static double quota_of(const char *hierarchy, const char *group) {
    g_autofree char *quota =
        read_cgroup(hierarchy, group, *hierarchy ? "cpu.cfs_quota_us" : "cpu.max");
    g_autofree char *period = read_cgroup(hierarchy, group, "cpu.cfs_period_us");
    char *rest;
    double cores = strtod(quota, &rest);
    cores /= strtod(*hierarchy ? period : rest, NULL);
    return cores > 0 ? fmax(1, floor(cores)) : INFINITY;
}

double resources_quota_cores(void) {
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL);
    double cores = INFINITY;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) { /* "ID:HIERARCHY:GROUP" */
        strsep(&line, ":");
        const char *hierarchy = strsep(&line, ":");
        for (char *end = line ? strchr(line, '\0') : NULL; end; end = strrchr(line, '/')) {
            *end = '\0';
            cores = fmin(cores, quota_of(hierarchy, line));
        }
    }
    return cores;
}

double resources_memory_bytes(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}
