/* How the grid's blocks hand values to each other.
 *
 * A barrier across the grid costs a fence, an atomic and a poll before the first load can start. So
 * there is none between phases. Instead every word of a parcel starts as MISSING, and a reader
 * loads it until it is not. One more warp in each block, the keeper, makes a step's parcels MISSING
 * again once every block has done with them. That does take a barrier, but it has a whole step to
 * open. */
#pragma once

#include "grid.cuh"
#include "operand.cuh"
#include "ptx_sync.cuh"

/* A NaN, as an fp32 and as a pair of either 16-bit format. Narrowing never gives this one. */
constexpr uint32_t MISSING = UINT32_MAX;

/* The lane's place in an array of operands. No card has the memory for a set of 2^32 vectors. */
template <class F> DEVICE static uint4 *operand_at(uint4 *operands, uint32_t index) {
    return operands + (index * F::PIECES * WARP + lane_index());
}

template <int PIECES> DEVICE static void send(uint4 *to, const pieces_of<PIECES> &value) {
#pragma unroll
    for (size_t p = 0; p < PIECES; p++)
        store_relaxed(to + p * WARP, value.pieces[p]);
}

/* A number that happens to be MISSING is sent as another NaN, so that none can hang a reader. */
DEVICE static void send(uint4 *to, float4 numbers) {
    const uint4 v = as_words(numbers);
    const uint32_t most = MISSING - 1;
    store_relaxed(to, uint4{min(v.x, most), min(v.y, most), min(v.z, most), min(v.w, most)});
}

DEVICE static uint32_t largest_word(uint4 v) {
    return max(max(v.x, v.y), max(v.z, v.w));
}

/* Starts to fill values[i] from address(i), or with zeros unless wanted(i). */
template <int PIECES, int COUNT, class Address, class Wanted>
DEVICE static void request(pieces_of<PIECES> (&values)[COUNT], Address address, Wanted wanted) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        values[i] = {};
        if (wanted(i))
#pragma unroll
            for (size_t p = 0; p < PIECES; p++)
                load_relaxed(values[i].pieces[p], address(i) + p * WARP);
    }
}

/* Waits until all of a request has come. A whole warp calls it. */
template <int PIECES, int COUNT, class Address>
DEVICE static void complete(pieces_of<PIECES> (&values)[COUNT], Address address) {
    auto any_missing = [&] {
        uint32_t largest = 0;
#pragma unroll
        for (int i = 0; i < COUNT * PIECES; i++)
            largest = max(largest, largest_word(values[i / PIECES].pieces[i % PIECES]));
        return __any_sync(ALL_LANES, largest == MISSING);
    };
    while (any_missing())
#pragma unroll
        for (int i = 0; i < COUNT; i++)
#pragma unroll
            for (size_t p = 0; p < PIECES; p++)
                if (largest_word(values[i].pieces[p]) == MISSING)
                    load_relaxed(values[i].pieces[p], address(i) + p * WARP);
}

template <int PIECES, int COUNT, class Address, class Wanted>
DEVICE static void receive(pieces_of<PIECES> (&values)[COUNT], Address address, Wanted wanted) {
    request(values, address, wanted);
    complete(values, address);
}

DEVICE static parcels parcels_of(const grid_buffers &buffers, uint32_t step) {
    const size_t by = step % RING * buffers.set_vectors;
    const parcels &first = buffers.first;
    return {first.w1 + by,
            first.w2 + by,
            first.b2 + by,
            first.hidden + by,
            first.hidden_errors + by,
            first.output_errors + by};
}

/* The keeper calls it when its block has finished the step, and must be back before the block goes
 * past the next. So step s + 3, which writes the weights of step s + 4, starts only after every
 * keeper has arrived for step s + 1, and so has cleared its share of step s. */
DEVICE static void recycle_parcels(const grid_buffers &buffers, uint32_t step) {
    static_assert(RING >= 4, "a set would be written before it is cleared");
    if (lane_index() == 0) {
        counter_release(buffers.arrivals);
        counter_wait(buffers.arrivals, (step + 1) * gridDim.x);
    }
    __syncwarp();
    uint4 *set = parcels_of(buffers, step).w1;
    for (size_t i = blockIdx.x * WARP + lane_index(); i < buffers.set_vectors;
         i += (size_t)gridDim.x * WARP)
        set[i] = {MISSING, MISSING, MISSING, MISSING};
}
