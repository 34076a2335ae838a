// A fan in each lane. Whatever floats cannot measure, such as a triangle with no area, is left to normals.c.
#include "renderer/geometry/fans.h"

#include "renderer/base/simd_math.h"

enum { LONGEST_FAN = 12 };

typedef struct Wedge {
    v3 normal;
    vfloat weight; // 0 where it is not active
    vint active;   // where the fan has not ended
    uint32_t vertices[LANES], next[LANES], last[LANES];
} Wedge;

INLINE v3 gather_points(const Mesh *mesh, const uint32_t *vertices) {
    vquad point = gather_quads(mesh->positions, 3, vertices, 1);
    return (v3){point.x, point.y, point.z};
}

// Looks up the triangle at each lane's corner, and steps to the corner before it.
INLINE void take_wedge(const Fans *fans, vint *corners, Wedge *wedge) {
    wedge->active = *corners != (int32_t)NO_CORNER;
    uint32_t at[LANES];
    vint_store(at, *corners & wedge->active);
    vint before = {};
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const uint32_t *corner = fans->mesh->indices + at[lane];
        unsigned place = at[lane] % 3;
        before[lane] = fans->previous[at[lane]];
        wedge->vertices[lane] = *corner;
        wedge->next[lane] = corner[TO_NEXT_CORNER[place]];
        wedge->last[lane] = corner[TO_PREVIOUS_CORNER[place]];
    }
    *corners = before | ~wedge->active;
}

// Returns the lanes that could not be measured.
INLINE vint measure(const Mesh *mesh, v3 apex, Wedge *wedge) {
    v3 a = v3_sub(gather_points(mesh, wedge->next), apex), b = v3_sub(gather_points(mesh, wedge->last), apex);
    v3 cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    vfloat squared = v3_dot(cross, cross), area = vsqrt(squared), along = v3_dot(a, b);
    vint measured = wedge->active & (squared > 1e-30f) & (squared < 1e30f);
    wedge->normal = v3_pick(measured, v3_scale(cross, 1 / area), (v3){0});
    wedge->weight = keep(measured, area * (1 - along / (vabs(along) + area)));
    return wedge->active & ~(wedge->weight > 0);
}

// Returns the lanes where one normal serves the whole fan.
INLINE vint blend(const Wedge *fan, size_t count, v3 *normal, vint *curved) {
    v3 sum = {}, heaviest = fan->normal;
    vfloat total = {}, most = fan->weight, in_plane = {};
    for (const Wedge *wedge = fan; wedge < fan + count; wedge++) {
        sum = v3_add(sum, v3_scale(wedge->normal, wedge->weight)), total += wedge->weight;
        heaviest = v3_pick(wedge->weight > most, wedge->normal, heaviest), most = vmax(wedge->weight, most);
    }
    for (const Wedge *wedge = fan; wedge < fan + count; wedge++) {
        v3 difference = v3_sub(wedge->normal, heaviest);
        in_plane += keep(v3_dot(difference, difference) < (float)COPLANAR, wedge->weight);
    }
    *curved = in_plane < total;
    vint served = (total > 0) & ~(*curved & (in_plane > (float)DOMINANT_SHARE * total));
    sum = v3_scale(sum, 1 / total);
    *normal = v3_scale(sum, 1 / vsqrt(v3_dot(sum, sum)));
    for (const Wedge *wedge = fan; wedge < fan + count; wedge++)
        served &= (wedge->weight == 0) | ((v3_dot(wedge->normal, heaviest) > (float)COS_CREASE) &
                                          (v3_dot(wedge->normal, *normal) > (float)COS_CREASE));
    return served;
}

INLINE void store_normals(const Fans *fans, const Wedge *fan, size_t count, vint served, v3 normal) {
    float4 records[LANES];
    store_quads(records, (vquad){normal.x, normal.y, normal.z, normal.z});
    for (size_t i = 0; i < count; i++) {
        vint fresh =
            i == 0 ? served
                   : served & (fan[i].weight > 0) & (vint_load(fan[i].vertices) != vint_load(fan->vertices));
        for (unsigned lanes = mask_bits(fresh); lanes;) {
            int lane = take_bit(&lanes);
            memcpy(fans->normals + (size_t)3 * fan[i].vertices[lane], &records[lane], 3 * sizeof(float));
        }
    }
}

size_t KERNEL(smooth_plain_fans)(const Fans *fans, uint32_t *positions, size_t count, bool *curved) {
    size_t left = 0;
    for (size_t first = 0; first < count; first += LANES) {
        uint32_t own[LANES];
        vint corners = {}, failed = {}, bent;
        UNROLLED for (int lane = 0; lane < LANES; lane++) {
            own[lane] = positions[MIN(first + lane, count - 1)];
            corners[lane] = fans->last[own[lane]];
        }
        v3 apex = gather_points(fans->mesh, own), normal;
        Wedge fan[LONGEST_FAN];
        size_t length = 0;
        do
            take_wedge(fans, &corners, &fan[length++]);
        while (length < LONGEST_FAN && any(corners != (int32_t)NO_CORNER));

        for (size_t i = 0; i < length; i++)
            failed |= measure(fans->mesh, apex, &fan[i]);

        vint real = lane_numbers() < (int32_t)MIN(count - first, LANES);
        vint served = blend(fan, length, &normal, &bent) & real & ~failed & (corners == (int32_t)NO_CORNER);
        store_normals(fans, fan, length, served, normal);
        *curved |= any(served & bent);
        for (unsigned lanes = mask_bits(real & ~served); lanes;)
            positions[left++] = own[take_bit(&lanes)];
    }
    return left;
}
