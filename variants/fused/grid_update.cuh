/* Phase 3 of the grid path: both layers' gradients, and the update.
 *
 * A block takes 32 x 32 weights of W1, or 4 x 16 of W2, and its workers split the batch's rows. A
 * thread has the same master weights in every step, and sends them on to the next. The wait for the
 * errors bounds it. */
#pragma once

#include "grid_block.cuh"

enum { W2_CLASSES = 4, W2_UNITS = 16, W2_THREADS_A_ROW = W2_UNITS / 4 };
enum { ROWS_A_TURN = WORKERS * TILE };

template <class F>
DEVICE static void send_w1(const network &net, const parcels &to, uint32_t unit, uint32_t input,
                           float4 w) {
    w = {w.x * F::GAIN, w.y * F::GAIN, w.z * F::GAIN, w.w * F::GAIN};
#pragma unroll
    for (int piece = 0; piece < F::PIECES; piece++)
        send(&to.w1[w1_index(net, piece, input / SLAB, unit) + input % SLAB],
             take_piece<F>(w.x, w.z), take_piece<F>(w.y, w.w));
}

/* The low halves of two words, or their high halves. */
DEVICE static uint32_t halves(uint32_t first, uint32_t second, int high) {
    return __byte_perm(first, second, high ? 0x7632 : 0x5410);
}

/* For 16 rows, of which the lane has 4. Of each it has 4 units' errors and 4 pixels, from number
 * 4 lane_row(). So sums[u][i] has units 2u (top) and 2u + 1 (bottom) of every four, and inputs 2i
 * (left) and 2i + 1 (right). */
template <class F>
DEVICE static void multiply_rows(tile_sums (&sums)[2][2], const uint2 *d, const uint32_t *x) {
#pragma unroll
    for (int u = 0; u < 2; u++) {
        auto of = [&](int row) { return u ? d[row].y : d[row].x; };
        const tile errors = {halves(of(0), of(1), 0), halves(of(0), of(1), 1),
                             halves(of(2), of(3), 0), halves(of(2), of(3), 1)};
#pragma unroll
        for (int i = 0; i < 2; i++)
            tile_multiply<F>(
                sums[u][i], errors,
                tile_of_pixels_transposed(halves(x[0], x[1], i), halves(x[2], x[3], i)));
    }
}

/* The workers take turns at 16 rows, DEPTH times. */
template <class F, int DEPTH>
DEVICE static void gradient_of_rows(tile_sums (&sums)[2][2], const grid_step &step,
                                    uint32_t first_row, uint32_t first_unit, uint32_t slab) {
    static_assert(DEPTH * ROWS_A_TURN <= OVERRUN, "it would read past the pixels");
    const uint32_t row = first_row + step.worker * TILE + lane_pair(), column = 4 * lane_row();
    auto ahead = [](uint32_t i) { return i / 4 * WORKERS * TILE + i % 4 * 4; };
    uint32_t x[DEPTH * 4];
#pragma unroll
    for (int i = 0; i < DEPTH * 4; i++)
        x[i] = *(const uint32_t *)&(step.rows.pixels_of(row, slab) + column)[ahead(i) * SLAB];
#pragma unroll 1
    for (int piece = F::PIECES - 1; piece >= 0; piece--) {
        const uint16_t *errors = step.hidden_errors_of(piece, first_unit + column, row);
        const int rows_left = (int)(step.rows.count - row);
        uint2 d[DEPTH * 4];
        receive(
            d, [&](int i) { return opaque(errors) + ahead(i) * SLAB; },
            [&](int i) { return (int)ahead(i) < rows_left; });
#pragma unroll
        for (int i = 0; i < DEPTH * 4; i += 4)
            multiply_rows<F>(sums, &d[i], &x[i]);
    }
}

/* Thread k gets the workers' sum for unit k / 8 and inputs from 4 (k % 8). */
DEVICE static float4 add_up_gradient(const tile_sums (&sums)[2][2], uint32_t worker) {
    auto &parts = shared_memory<grid_shared>().parts;
    /* Swapping neighbours in every other four rows keeps the stores in different banks. */
    auto place = [](uint32_t unit, uint32_t four) { return unit * 8 + (four ^ (unit / 4 % 2)); };
    float4 *own = parts[worker];
#pragma unroll
    for (uint32_t u = 0; u < 2; u++) {
        const tile_sums &a = sums[u][0], &b = sums[u][1];
        const uint32_t unit = 4 * lane_row() + 2 * u, four = 2 * lane_pair();
        own[place(unit, four)] = {a.left.x, a.right.x, b.left.x, b.right.x};
        own[place(unit, four + 1)] = {a.left.y, a.right.y, b.left.y, b.right.y};
        own[place(unit + 1, four)] = {a.left.z, a.right.z, b.left.z, b.right.z};
        own[place(unit + 1, four + 1)] = {a.left.w, a.right.w, b.left.w, b.right.w};
    }
    workers_meet::wait();
    return sum_of<WORKERS>(&parts[0][place(threadIdx.x / 8, threadIdx.x % 8)], SLAB * SLAB / 4);
}

template <class F, int DEPTH>
DEVICE static void update_w1(const grid_step &step, const parcels &next, uint32_t task,
                             float scale) {
    const network &net = step.net;
    const uint32_t across = net.units / SLAB, first_unit = task % across * SLAB,
                   slab = task / across;
    const uint32_t unit = first_unit + threadIdx.x / 8, input = slab * SLAB + threadIdx.x % 8 * 4;
    float4 *master = (float4 *)&net.first.weights[(size_t)unit * net.first.stride + input];
    float4 w = *master;
    tile_sums sums[2][2] = {};
#pragma unroll 1
    for (uint32_t row = 0; row < step.rows.count; row += DEPTH * ROWS_A_TURN)
        gradient_of_rows<F, DEPTH>(sums, step, row, first_unit, slab);
    add_scaled(w, add_up_gradient(sums, step.worker), scale * F::UNSCALE);
    send_w1<F>(net, next, unit, input, w);
    *master = w;
}

/* Four inputs of the second layer. The one after the last hidden unit is the bias's, and is 1. */
DEVICE static float4 with_bias_input(float4 h, uint32_t unit, uint32_t hidden) {
    return {unit == hidden ? 1 : h.x, unit + 1 == hidden ? 1 : h.y, unit + 2 == hidden ? 1 : h.z,
            unit + 3 == hidden ? 1 : h.w};
}

/* The thread's share of the rows, DEPTH at once, for 4 classes of 4 units. */
template <int DEPTH>
DEVICE static void w2_gradient(float4 (&sums)[W2_CLASSES], const grid_step &step,
                               uint32_t first_class, uint32_t unit) {
    constexpr uint32_t ABREAST = WORKER_THREADS / W2_THREADS_A_ROW;
    const network &net = step.net;
#pragma unroll 1
    for (uint32_t first = 0; first < step.rows.count; first += DEPTH * ABREAST) {
        const size_t row = first + threadIdx.x / W2_THREADS_A_ROW;
        const float *errors = &step.now.output_errors[row * net.class_room + first_class];
        const float *hidden = &step.now.hidden[row * net.units + unit];
        const int rows_left = (int)(step.rows.count - row);
        uint4 both[2 * DEPTH];
        receive(
            both,
            [&](size_t i) {
                return i % 2 ? opaque(hidden) + i / 2 * ABREAST * net.units
                             : opaque(errors) + i / 2 * ABREAST * net.class_room;
            },
            [&](int i) {
                return i / 2 * (int)ABREAST < rows_left && (i % 2 == 0 || unit < net.units);
            });
#pragma unroll
        for (int i = 0; i < 2 * DEPTH; i += 2) {
            const float4 e = as_floats(both[i]);
            const float4 h = with_bias_input(as_floats(both[i + 1]), unit, net.second.inputs);
            add_scaled(sums[0], h, e.x);
            add_scaled(sums[1], h, e.y);
            add_scaled(sums[2], h, e.z);
            add_scaled(sums[3], h, e.w);
        }
    }
}

DEVICE static uint32_t w2_tasks_across(const network &net) {
    return net.units / W2_UNITS + 1;
}

template <int DEPTH>
DEVICE static void update_w2(const grid_step &step, const parcels &next, uint32_t task,
                             float scale) {
    auto &parts = shared_memory<grid_shared>().parts;
    const layer &second = step.net.second;
    const uint32_t across = w2_tasks_across(step.net), first_class = task / across * W2_CLASSES;
    const uint32_t unit = task % across * W2_UNITS + threadIdx.x % W2_THREADS_A_ROW * 4;
    /* The first lanes of worker c finish class c. */
    const bool finishes = step.worker < W2_CLASSES && lane_index() < W2_THREADS_A_ROW;
    const size_t index = (size_t)(first_class + step.worker) * second.stride + unit;
    float4 w = finishes ? *(float4 *)&second.weights[index] : float4{}, sums[W2_CLASSES] = {};
    w2_gradient<DEPTH>(sums, step, first_class, unit);
#pragma unroll
    for (int c = 0; c < W2_CLASSES; c++)
        parts[c][threadIdx.x] = sums[c];
    workers_meet::wait();
    if (step.worker >= W2_CLASSES)
        return;
    float4 sum = sum_of<WORKERS>(&parts[step.worker][lane_index()], WARP);
    for (int distance = W2_THREADS_A_ROW; distance < WARP; distance *= 2) {
        auto other = [&](float own) { return __shfl_xor_sync(ALL_LANES, own, distance); };
        add_scaled(sum, {other(sum.x), other(sum.y), other(sum.z), other(sum.w)}, 1);
    }
    add_scaled(w, sum, scale);
    if (finishes) {
        send(&next.w2[index], w);
        *(float4 *)&second.weights[index] = w;
    }
}

/* `scale` is minus the rate over the rows. W2's tasks need only the output errors, which are sent
 * first. So w2_first counts the tasks down from the last block, the least likely to have had a row.
 */
template <class F, int DEPTH>
DEVICE static void run_updates(const grid_step &step, bool w2_first, const parcels &next,
                               float scale) {
    constexpr int W2_DEPTH = DEPTH < 4 ? 2 * DEPTH : DEPTH;
    const network &net = step.net;
    const uint32_t w1_tasks = net.units / SLAB * step.input_slabs();
    const uint32_t w2_tasks =
        w2_tasks_across(net) * divide_up<uint32_t>(net.second.outputs, W2_CLASSES);
    const uint32_t first = w2_first ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    for (uint32_t place = first; place < w1_tasks + w2_tasks; place += gridDim.x) {
        const uint32_t task = w2_first ? w1_tasks + w2_tasks - 1 - place : place;
        if (place != first)
            workers_meet::wait();
        if (task < w1_tasks)
            update_w1<F, DEPTH>(step, next, task, scale);
        else
            update_w2<W2_DEPTH>(step, next, task - w1_tasks, scale);
    }
}

template <class F>
DEVICE static void grid_update(const grid_step &step, const grid_tasks &tasks, const parcels &next,
                               float scale) {
    if (tasks.update_rows == ROWS_A_TURN)
        run_updates<F, 1>(step, tasks.w2_first, next, scale);
    else if (tasks.update_rows == 2 * ROWS_A_TURN)
        run_updates<F, 2>(step, tasks.w2_first, next, scale);
    else
        run_updates<F, 8>(step, tasks.w2_first, next, scale);
}
