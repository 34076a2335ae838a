// Finds where each line of sight meets its triangle, and the mesh's attributes there. Solving for the point
// in view space makes them perspective-correct and gives exact derivatives, with nothing kept from
// rasterizing. Each loop reads its corners anew only when the triangles change, which on large ones is
// seldom.
#include "renderer/geometry/corners.h"
#include "renderer/shade/batch.h"

INLINE void read_corners(const Mesh *mesh, unsigned corners, vint primitive, Hit *hit) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        const uint32_t *indices = mesh->indices + (size_t)(uint32_t)primitive[lane] * corners;
        if (corners == 3)
            memcpy(hit->corners[lane], indices, sizeof hit->corners[lane]);
        else
            hit->corners[lane][0] = hit->corners[lane][2] = indices[0],
            hit->corners[lane][1] = indices[corners - 1];
    }
}

static void find_corners(Batch *batch) {
    EACH_VECTOR (i, batch) {
        batch->repeats[i] = i > 0 && all(batch->primitive[i] == batch->primitive[i - 1]);
        if (batch->repeats[i])
            continue;
        if (batch->mesh->mode == MESH_TRIANGLES)
            read_corners(batch->mesh, 3, batch->primitive[i], &batch->hits[i]);
        else
            read_corners(batch->mesh, mesh_corners(batch->mesh->mode), batch->primitive[i], &batch->hits[i]);
    }
}

// An attribute at the first corner, and how it changes toward the other two.
typedef struct Slopes {
    vquad first, along1, along2;
} Slopes;

// `corners` has three indices into `values` for each lane.
INLINE Slopes gather_slopes(const float *values, size_t width, const uint32_t *corners) {
    vquad a = gather_quads(values, width, corners, 3), b = gather_quads(values, width, corners + 1, 3),
          c = gather_quads(values, width, corners + 2, 3);
    return (Slopes){
        a, {b.x - a.x, b.y - a.y, b.z - a.z, b.w - a.w}, {c.x - a.x, c.y - a.y, c.z - a.z, c.w - a.w}};
}

INLINE Slopes attribute_slopes(const float *values, size_t width, const Hit *hit) {
    return gather_slopes(values, width, &hit->corners[0][0]);
}

// For an attribute that is stored for each corner of each triangle, not for each vertex.
INLINE Slopes gather_corner_slopes(const float *values, size_t width, vint primitive) {
    uint32_t corners[3 * LANES];
    UNROLLED for (int i = 0; i < 3 * LANES; i++) corners[i] = 3 * (uint32_t)primitive[i / 3] + i % 3;
    return gather_slopes(values, width, corners);
}

INLINE vquad attribute_at(const Slopes *s, const Hit *hit) {
    vfloat u = hit->weights.u, v = hit->weights.v;
    return (vquad){
        s->first.x + u * s->along1.x + v * s->along2.x, s->first.y + u * s->along1.y + v * s->along2.y,
        s->first.z + u * s->along1.z + v * s->along2.z, s->first.w + u * s->along1.w + v * s->along2.w};
}

// A triangle in view space.
typedef struct Triangle {
    v3 corner, edge1, edge2, face;
} Triangle;

// Points each vector at its triangles.
static void transform_triangles(Batch *batch, Triangle *room, const Triangle **triangles) {
    bool keep_edges = batch->needs.bulge || batch->needs.tangents;
    Triangle *t = room, *next = room;
    EACH_VECTOR (i, batch) {
        if (!batch->repeats[i]) {
            Hit *hit = &batch->hits[i];
            Slopes s = attribute_slopes(batch->mesh->positions, 3, hit);
            if (keep_edges)
                hit->edge1 = v3_of_quad(s.along1), hit->edge2 = v3_of_quad(s.along2);
            t = next++;
            t->corner = rows_point(&batch->to_view, v3_of_quad(s.first));
            t->edge1 = rows_direction(&batch->to_view, v3_of_quad(s.along1));
            t->edge2 = rows_direction(&batch->to_view, v3_of_quad(s.along2));
        }
        triangles[i] = t;
    }
    for (t = room; batch->needs.face && t < next; t++)
        t->face = v3_flip(v3_unit(v3_cross(t->edge1, t->edge2)), splat(batch->mirror));
}

// Solves corner + u edge1 + v edge2 = a point on the line of sight, by Cramer's rule. A line takes its
// nearest point. The derivatives are still to be multiplied by the size of a pixel at the hit.
static void intersect(Batch *batch, const Triangle *const *triangles) {
    bool perspective = batch->view->perspective, thin = batch->mesh->mode != MESH_TRIANGLES,
         mapped = batch->needs.uv[0] || batch->needs.uv[1];
    EACH_VECTOR (i, batch) {
        const Triangle *t = triangles[i];
        vfloat x = batch->x[i], y = batch->y[i];
        vfloat x1 = t->edge1.x, y1 = t->edge1.y, x2 = t->edge2.x, y2 = t->edge2.y, from_x, from_y;
        if (perspective) {
            x1 += x * t->edge1.z, y1 += y * t->edge1.z, x2 += x * t->edge2.z, y2 += y * t->edge2.z;
            from_x = t->corner.x + x * t->corner.z, from_y = t->corner.y + y * t->corner.z;
        } else {
            from_x = t->corner.x - x, from_y = t->corner.y - y;
        }
        if (thin)
            x2 = -y1, y2 = x1;
        vfloat determinant = x1 * y2 - x2 * y1, inverse = 1 / determinant;
        Hit *hit = &batch->hits[i];
        hit->facing = determinant * batch->mirror;
        hit->weights.u = (x2 * from_y - from_x * y2) * inverse;
        hit->weights.v = (from_x * y1 - x1 * from_y) * inverse;
        if (mapped) {
            hit->weights.du_dx = y2 * inverse, hit->weights.dv_dx = -y1 * inverse;
            hit->weights.du_dy = -x2 * inverse, hit->weights.dv_dy = x1 * inverse;
        }
    }
}

// The weights are found under the pixels, unless they are `given`.
static void locate(Batch *batch, bool given) {
    Triangle room[BATCH_VECTORS];
    const Triangle *triangles[BATCH_VECTORS];
    transform_triangles(batch, room, triangles);
    if (!given)
        intersect(batch, triangles);
    EACH_VECTOR (i, batch) {
        const Triangle *t = triangles[i];
        Hit *hit = &batch->hits[i];
        vfloat u = hit->weights.u = saturate(hit->weights.u), v = hit->weights.v = saturate(hit->weights.v);
        hit->position = v3_add_scaled(v3_add_scaled(t->corner, t->edge1, u), t->edge2, v);
        if (batch->needs.face)
            hit->face = v3_flip(t->face, hit->facing);
    }
}

static void find_views(Batch *batch) {
    EACH_VECTOR (i, batch) {
        vfloat x = batch->x[i], y = batch->y[i];
        if (batch->view->perspective) {
            vfloat z = 1 / vsqrt(x * x + y * y + 1);
            batch->hits[i].view = (v3){-x * z, -y * z, z};
        } else {
            batch->hits[i].view = (v3){splat(0), splat(0), splat(1)};
        }
    }
}

// A zero normal, which files do hold, looks at the eye.
static void interpolate_normals(Batch *batch) {
    Slopes s = {};
    vfloat bend1 = {}, bend2 = {}, bend12 = {};
    EACH_VECTOR (i, batch) {
        Hit *hit = &batch->hits[i];
        if (!batch->repeats[i]) {
            s = attribute_slopes(batch->mesh->normals, 3, hit);
            if (batch->needs.bulge) {
                v3 along1 = v3_of_quad(s.along1), along2 = v3_of_quad(s.along2);
                bend1 = v3_dot(hit->edge1, along1), bend2 = v3_dot(hit->edge2, along2);
                bend12 = v3_dot(v3_sub(hit->edge2, hit->edge1), v3_sub(along2, along1));
            }
        }
        hit->normal = v3_of_quad(attribute_at(&s, hit));
        if (batch->needs.bulge) {
            // The height of Phong tessellation, as in Hanika's "Hacking the shadow terminator" (2021).
            vfloat u = hit->weights.u, v = hit->weights.v;
            hit->bulge =
                positive(vflip((1 - u - v) * (u * bend1 + v * bend2) + u * v * bend12, hit->facing)) *
                batch->size;
        }
    }
    vfloat length2[BATCH_VECTORS];
    EACH_VECTOR (i, batch) {
        v3 normal = rows_direction(&batch->normal_to_view, batch->hits[i].normal);
        normal.z += 1e-15f;
        batch->hits[i].normal = normal;
        length2[i] = v3_dot(normal, normal);
    }
    EACH_VECTOR (i, batch) {
        Hit *hit = &batch->hits[i];
        // A point or a line has no sides, so its normal is turned toward the eye.
        vfloat facing = batch->mesh->mode == MESH_TRIANGLES ? hit->facing : v3_dot(hit->normal, hit->view);
        hit->normal = v3_scale(hit->normal, vflip(inverse_sqrt(length2[i]), facing));
    }
}

INLINE void encode_slopes(vfloat *first, vfloat *along1, vfloat *along2) {
    vfloat encoded = srgb_level(*first);
    *along1 = (srgb_level(*first + *along1) - encoded) * (1 / 255.0f);
    *along2 = (srgb_level(*first + *along2) - encoded) * (1 / 255.0f);
    *first = encoded * (1 / 255.0f);
}

static void interpolate_colors_in_srgb(Batch *batch) {
    Slopes s = {};
    EACH_VECTOR (i, batch) {
        if (!batch->repeats[i]) {
            s = attribute_slopes(batch->mesh->colors, 4, &batch->hits[i]);
            encode_slopes(&s.first.x, &s.along1.x, &s.along2.x);
            encode_slopes(&s.first.y, &s.along1.y, &s.along2.y);
            encode_slopes(&s.first.z, &s.along1.z, &s.along2.z);
        }
        vquad c = attribute_at(&s, &batch->hits[i]);
        batch->hits[i].color = (vquad){srgb_linear(c.x), srgb_linear(c.y), srgb_linear(c.z), c.w};
    }
}

static void interpolate_colors(Batch *batch) {
    Slopes s = {};
    EACH_VECTOR (i, batch) {
        if (!batch->repeats[i])
            s = attribute_slopes(batch->mesh->colors, 4, &batch->hits[i]);
        batch->hits[i].color = attribute_at(&s, &batch->hits[i]);
    }
}

static void interpolate_uvs(Batch *batch, int set) {
    Slopes s = {};
    EACH_VECTOR (i, batch) {
        Hit *hit = &batch->hits[i];
        if (!batch->repeats[i] && batch->mesh->uvs[set])
            s = attribute_slopes(batch->mesh->uvs[set], 2, hit);
        const Coordinates *w = &hit->weights;
        vquad uv = attribute_at(&s, hit);
        vfloat distance = batch->footprint * (batch->view->perspective ? -hit->position.z : splat(1));
        vfloat across = (float)batch->view->pixel_width * distance,
               down = (float)-batch->view->pixel_height * distance;
        hit->uv[set] = (Coordinates){uv.x,
                                     uv.y,
                                     (w->du_dx * s.along1.x + w->dv_dx * s.along2.x) * across,
                                     (w->du_dx * s.along1.y + w->dv_dx * s.along2.y) * across,
                                     (w->du_dy * s.along1.x + w->dv_dy * s.along2.x) * down,
                                     (w->du_dy * s.along1.y + w->dv_dy * s.along2.y) * down};
    }
}

// The direction in which u grows, and as w the sign that makes the bitangent run against v, as glTF's does.
static vquad tangent_from_uvs(const Batch *batch, const Hit *hit) {
    const TextureMap *maps = batch->material->maps;
    const float *uvs = batch->mesh->uvs[maps[maps[MAP_BUMP].texture ? MAP_BUMP : MAP_NORMAL].uv_set];
    if (!uvs)
        return (vquad){hit->edge1.x, hit->edge1.y, hit->edge1.z, splat(1)};
    Slopes s = attribute_slopes(uvs, 2, hit);
    vfloat area = s.along1.x * s.along2.y - s.along2.x * s.along1.y;
    v3 tangent = v3_flip(v3_sub(v3_scale(hit->edge1, s.along2.y), v3_scale(hit->edge2, s.along1.y)), area);
    return (vquad){tangent.x, tangent.y, tangent.z, -area};
}

static void interpolate_tangents(Batch *batch) {
    Slopes s = {};
    EACH_VECTOR (i, batch) {
        Hit *hit = &batch->hits[i];
        if (!batch->repeats[i] && batch->mesh->tangents)
            s = attribute_slopes(batch->mesh->tangents, 4, hit);
        else if (!batch->repeats[i] && batch->instance->corner_tangents)
            s = gather_corner_slopes(batch->instance->corner_tangents, 4, batch->primitive[i]);
        else if (!batch->repeats[i])
            s.first = tangent_from_uvs(batch, hit);
        vquad given = attribute_at(&s, hit);
        v3 tangent = rows_direction(&batch->to_view, v3_of_quad(given));
        tangent = v3_unit(v3_add_scaled(tangent, hit->normal, -v3_dot(tangent, hit->normal)));
        // From behind, the whole frame is reversed.
        hit->bitangent = v3_flip(v3_cross(hit->normal, tangent), given.w * batch->mirror);
        hit->tangent = v3_flip(tangent, hit->facing);
    }
}

static void find_frames(Batch *batch) {
    if (batch->mesh->normals && batch->material->frequency != FREQUENCY_FLAT)
        interpolate_normals(batch);
    else
        EACH_VECTOR (i, batch)
            batch->hits[i].normal = batch->hits[i].face;
    if (batch->needs.tangents)
        interpolate_tangents(batch);
}

void batch_start(Batch *batch, const View *view, const Instance *instance, Needs needs) {
    Affine to_view = affine_multiply(&view->to_view, &instance->to_world);
    double determinant = affine_determinant(&to_view);
    batch->view = view;
    batch->instance = instance;
    batch->mesh = instance->mesh;
    batch->material = instance->material;
    batch->needs = needs;
    batch->to_view = affine_rows(&to_view);
    batch->mirror = determinant < 0 ? -1 : 1;
    if (needs.normal) {
        Affine for_normals = affine_for_normals(&to_view);
        batch->normal_to_view = affine_rows(&for_normals);
    }
    if (needs.bulge || needs.transmission)
        batch->size = cbrt(fabs(determinant));
    if (needs.rays) {
        Box box = batch->mesh->bounds;
        batch->reach = vec3_length(box_size(box_transform((Box){vec3_min(box.min, vec3_scale(box.max, -1)),
                                                                vec3_max(box.max, vec3_scale(box.min, -1))},
                                                          &to_view))) /
                       2;
    }
}

static void interpolate(Batch *batch, bool given) {
    const Needs *needs = &batch->needs;
    batch->last_map = NULL;
    if (!needs->position && !needs->uv[0] && !needs->uv[1] && !batch->mesh->colors)
        return;
    find_corners(batch);
    locate(batch, given);
    if (batch->mesh->colors && batch->material->srgb_gradients)
        interpolate_colors_in_srgb(batch);
    else if (batch->mesh->colors)
        interpolate_colors(batch);
    for (int set = 0; set < MESH_UV_SETS; set++)
        if (needs->uv[set])
            interpolate_uvs(batch, set);
    if (!needs->normal)
        return;
    if (!given)
        find_views(batch);
    find_frames(batch);
}

void batch_interpolate(Batch *batch) { interpolate(batch, false); }

void batch_interpolate_given(Batch *batch) {
    batch->footprint = 0;
    EACH_VECTOR (i, batch)
        batch->hits[i].weights = (Coordinates){.u = batch->hits[i].weights.u, .v = batch->hits[i].weights.v};
    interpolate(batch, true);
}

void batch_move_hits(Batch *batch, float u, float v) {
    EACH_VECTOR (i, batch)
        batch->hits[i].weights.u = splat(u), batch->hits[i].weights.v = splat(v);
    locate(batch, true);
    if (batch->view->perspective)
        EACH_VECTOR (i, batch)
            batch->hits[i].view = v3_flip(v3_unit(batch->hits[i].position), splat(-1));
    find_frames(batch);
}
