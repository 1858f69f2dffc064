#include "../support/testing.h"

#include "base/resources.h"

#include <glib.h>

static void put(const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    write_file(path, text, strlen(text));
}

static void the_tightest_limit_counts_and_the_page_cache_does_not(void **state) {
    (void)state;
    assert_true(isinf(resources_free_bytes(".")));
    put("proc/meminfo", "MemFree:  1 kB\nMemAvailable:    9000 kB\n");
    assert_near(resources_free_bytes("."), 9000 * 1024, 0);

    put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1\n0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    put("sys/fs/cgroup/job/memory.max", "5000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 700\nfile 4000\nshmem 300\ninactive_anon 9\n");
    assert_near(resources_free_bytes("."), 4000, 0);

    /* In a container, the group is the root of what is mounted. */
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
    put("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 400\ntotal_shmem 100\n");
    assert_near(resources_free_bytes("."), 2500, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_counts_and_the_page_cache_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
