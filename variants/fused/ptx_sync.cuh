/* The instructions by which warps and blocks wait for each other, and hand data over. */
#pragma once

#include "ptx_math.cuh"

/* One of the block's 16 barriers, of which __syncthreads() is number 0. It opens when `WARPS` warps
 * wait at it. They may come from different code, which rules out the aligned form, bar.sync. None
 * only arrives: that is no faster here, and compute-sanitizer then reports races. */
template <int NUMBER, int WARPS> struct warp_barrier {
    DEVICE static void wait() {
        asm volatile("barrier.sync %0, %1;" ::"n"(NUMBER), "n"(WARPS * WARP) : "memory");
    }
};

/* Global memory that other blocks use at the same time. Each word is read or written whole, and in
 * no particular order with the others. */
DEVICE static void store_relaxed(void *global, uint2 v) {
    asm volatile("st.relaxed.gpu.global.v2.u32 [%0], {%1,%2};" ::"l"(global), "r"(v.x), "r"(v.y)
                 : "memory");
}

DEVICE static void store_relaxed(void *global, uint4 v) {
    asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1,%2,%3,%4};" ::"l"(global), "r"(v.x),
                 "r"(v.y), "r"(v.z), "r"(v.w)
                 : "memory");
}

DEVICE static void load_relaxed(uint4 &v, const void *global) {
    asm volatile("ld.relaxed.gpu.global.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "l"(global)
                 : "memory");
}

/* For the base of many global addresses in a loop. The compiler would otherwise work them all out
 * before the loop, in two registers each, where a load can add a constant for nothing. */
template <class T> DEVICE static T *opaque(T *pointer) {
    asm volatile("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

DEVICE static void counter_release(uint32_t *global) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(global) : "memory");
}

/* Only the last load acquires, since each that does empties the multiprocessor's L1. */
DEVICE static void counter_wait(const uint32_t *global, uint32_t least) {
    uint32_t count;
    do /* NOLINT(bugprone-infinite-loop): it does not read the assembly. */
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(global) : "memory");
    while ((int32_t)(count - least) < 0);
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(global) : "memory");
}

/* Memory that the host uses while a kernel runs. No cache keeps it. */
DEVICE static uint4 load_from_host(const uint4 *host) {
    uint4 v;
    asm volatile("ld.relaxed.sys.global.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "l"(host)
                 : "memory");
    return v;
}

DEVICE static void store_for_host(uint32_t *host, uint32_t word) {
    asm volatile("st.relaxed.sys.global.u32 [%0], %1;" ::"l"(host), "r"(word) : "memory");
}

DEVICE static uint64_t clock_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* The rest needs compute capability 9.0. */

DEVICE static void copy_in_background(uint4 *shared, const void *global) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)),
                 "l"(global)
                 : "memory");
}

/* For the thread's own. */
DEVICE static void wait_for_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

DEVICE static uint32_t cluster_number() {
    uint32_t number;
    asm("mov.u32 %0, %%clusterid.x;" : "=r"(number));
    return number;
}

DEVICE static uint32_t cluster_blocks() {
    uint32_t count;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(count));
    return count;
}

/* The block's number in its cluster. */
DEVICE static uint32_t cluster_rank() {
    uint32_t rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

DEVICE static void cluster_sync() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/* In shared memory, it counts bytes as they land. A delivery is complete when one thread has said
 * how many to expect and that many have come, in either order. Then the next delivery begins. */
struct mailbox {
    uint64_t state;
};

/* Other blocks may use it after the next cluster_sync(). */
DEVICE static void mailbox_create(mailbox *box) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                 "fence.mbarrier_init.release.cluster;" ::"r"(shared_address(box))
                 : "memory");
}

DEVICE static void mailbox_expect(mailbox *box, uint32_t bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(box)),
        "r"(bytes)
        : "memory");
}

DEVICE static bool mailbox_has(mailbox *box, uint32_t delivery) {
    uint32_t complete;
    asm volatile("{ .reg .pred p;"
                 "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(complete)
                 : "r"(shared_address(box)), "r"(delivery % 2)
                 : "memory");
    return complete;
}

/* Deliveries count from 0. The one after this must not be able to complete meanwhile. */
DEVICE static void mailbox_wait(mailbox *box, uint32_t delivery) {
    while (!mailbox_has(box, delivery)) {
    }
}

/* Has the copy engine bring a multiple of 16 bytes, as one whole delivery. */
DEVICE static void mailbox_fetch(mailbox *box, void *shared, const void *global, uint32_t bytes) {
    mailbox_expect(box, bytes);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(shared_address(box))
                 : "memory");
}

DEVICE static uint32_t address_in_block(uint32_t block, const void *shared) {
    uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(shared_address(shared)), "r"(block));
    return address;
}

/* Stores in another block of the cluster. Both pointers are as that block would have them. */
DEVICE static void mailbox_send(uint32_t block, mailbox *box, void *shared, uint4 value) {
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
                 " [%0], {%1,%2,%3,%4}, [%5];" ::"r"(address_in_block(block, shared)),
                 "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w),
                 "r"(address_in_block(block, box))
                 : "memory");
}
