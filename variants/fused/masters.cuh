/* The master weights, to and from a warp's tiles. Past the edge of a layer they read as zeros. */
#pragma once

#include "problem.cuh"
#include "ptx_sync.cuh"
#include "tile.cuh"

/* The weights of 16 units from `first_unit`, by chunks of 16 inputs from `first_chunk`. A chunk is
 * [unit][input], in the order of tile_of_pixels(). */
struct w1_place {
    float4 *top, *bottom;
    int chunks;

    DEVICE w1_place(const network &net, uint32_t first_unit, uint32_t first_chunk) {
        const size_t stride = net.first.stride;
        top = opaque((float4 *)&net.first.weights[((size_t)first_unit + lane_row()) * stride] +
                     (first_chunk * (TILE / 4) + lane_pair()));
        bottom = top + stride * (QUARTER / 4);
        chunks = first_unit < net.units ? (int)(stride / TILE) - (int)first_chunk : 0;
    }

    DEVICE tile_sums load(int chunk = 0) const {
        const float4 a = chunk < chunks ? top[(size_t)chunk * (TILE / 4)] : float4{};
        const float4 b = chunk < chunks ? bottom[(size_t)chunk * (TILE / 4)] : float4{};
        return {{a.x, a.z, b.x, b.z}, {a.y, a.w, b.y, b.w}};
    }

    DEVICE void store(const tile_sums &w, int chunk = 0) const {
        if (chunk < chunks) {
            top[(size_t)chunk * (TILE / 4)] = {w.left.x, w.right.x, w.left.y, w.right.y};
            bottom[(size_t)chunk * (TILE / 4)] = {w.left.z, w.right.z, w.left.w, w.right.w};
        }
    }
};

/* A tile of W2, as [class][unit] or as [unit][class]. */
enum class rows_are { classes, units };

template <rows_are ROWS> struct w2_place {
    layer second;
    uint32_t first_class, first_unit;

    template <class Visit> DEVICE void visit(tile_sums &w, Visit visit) const {
        auto one = [&](float &own, uint32_t row, uint32_t column) {
            row += lane_row();
            column += 2 * lane_pair();
            const size_t unit = first_unit + (ROWS == rows_are::units ? row : column);
            const size_t of_class = first_class + (ROWS == rows_are::units ? column : row);
            if (unit < second.inputs)
                visit(own, second.weights[of_class * second.stride + unit]);
        };
#pragma unroll
        for (uint32_t column = 0; column < TILE; column += QUARTER) {
            float4 &own = column ? w.right : w.left;
            one(own.x, 0, column);
            one(own.y, 0, column + 1);
            one(own.z, QUARTER, column);
            one(own.w, QUARTER, column + 1);
        }
    }

    DEVICE tile_sums load() const {
        tile_sums w = {};
        visit(w, [](float &own, float &master) { own = master; });
        return w;
    }

    DEVICE void store(tile_sums w) const {
        visit(w, [](float &own, float &master) { master = own; });
    }
};

/* Calls visit(value, class) for the lane's four of a row of 16 classes, as half_of() has them. */
template <class Values, class Visit>
DEVICE static void visit_classes(Values &values, uint32_t first_class, Visit visit) {
    const uint32_t first = first_class + 2 * lane_pair();
    visit(values.x, first);
    visit(values.y, first + 1);
    visit(values.z, first + QUARTER);
    visit(values.w, first + QUARTER + 1);
}

/* Minus infinity where there is no class. */
DEVICE static float4 load_b2(const layer &second, uint32_t first_class) {
    float4 b2;
    visit_classes(b2, first_class, [&](float &own, size_t c) {
        own = c < second.outputs ? second.weights[c * second.stride + second.inputs] : -INFINITY;
    });
    return b2;
}

DEVICE static void store_b2(const layer &second, uint32_t first_class, float4 b2) {
    visit_classes(b2, first_class, [&](float own, size_t c) {
        if (lane_row() == 0 && c < second.outputs)
            second.weights[c * second.stride + second.inputs] = own;
    });
}
