#include "../support/testing.h"

#include "analysis/occupancy.h"

#include <math.h>

static const struct multiprocessor hopper = {9, 64, 32, 65536, 233472},
                                   turing = {7, 32, 16, 65536, 65536};

static void assert_occupancy(struct kernel_needs kernel, struct multiprocessor room, int warps,
                             enum occupancy_limit limit) {
    struct occupancy found = occupancy_of(kernel, room);
    assert_true(found.share == (double)warps / room.warps);
    assert_int_equal(found.limit, limit);
}

static void the_scarcest_resource_decides(void **state) {
    (void)state;
    assert_occupancy((struct kernel_needs){256, 32, 0}, hopper, 64, LIMITED_BY_WARPS);
    assert_occupancy((struct kernel_needs){256, 33, 0}, hopper, 48, LIMITED_BY_REGISTERS);
    assert_occupancy((struct kernel_needs){1, 16, 0}, hopper, 32, LIMITED_BY_BLOCKS);
    assert_occupancy((struct kernel_needs){128, 16, 115712}, hopper, 8, LIMITED_BY_SHARED_MEMORY);
    assert_occupancy((struct kernel_needs){128, 16, 115713}, hopper, 4, LIMITED_BY_SHARED_MEMORY);
    assert_occupancy((struct kernel_needs){128, 16, 32768}, turing, 8, LIMITED_BY_SHARED_MEMORY);
    assert_true(
        isnan(occupancy_of((struct kernel_needs){128, 16, 0}, (struct multiprocessor){0}).share));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_scarcest_resource_decides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
