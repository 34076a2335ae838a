#include "api/import/gltf/deform.h"

#include "api/import/gltf/elements.h"
#include "renderer/base/spans.h"
#include "renderer/geometry/normals.h"

#include <stdatomic.h>
#include <string.h>

enum { CHUNK = 4096 }; // vertices to a task

typedef struct DeformJob {
    const Deformation *deformation;
    Mesh rest, *mesh;
    atomic_bool no_such_joint, not_finite;
} DeformJob;

static const float *active_offsets(const Deformation *deformation, size_t target, Attribute attribute) {
    const Stream *offsets = deformation->primitive->targets[target].offsets[attribute];
    if (!offsets || deformation->weights[target] == 0)
        return NULL;
    return offsets->values + deformation->primitive->first_vertex * attribute_width(attribute);
}

static size_t count_passes(const Deformation *deformation, Attribute attribute) {
    size_t passes = deformation->joints && attribute <= ATTRIBUTE_TANGENT;
    // A mesh with morph targets gets its normals here even if all weights are 0.
    passes += attribute == ATTRIBUTE_POSITION && deformation->primitive->needs_normals &&
              deformation->primitive->target_count;
    for (size_t t = 0; deformation->weights && t < deformation->primitive->target_count; t++)
        passes += active_offsets(deformation, t, attribute) != NULL;
    return passes;
}

double deformation_cost(const Deformation *deformation) {
    Mesh rest = deformation->primitive->mesh;
    double floats = 0;
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++)
        if (*attribute_in(&rest, a))
            floats += (double)count_passes(deformation, a) * attribute_width(a) * rest.vertex_count;
    return floats > 0 ? floats * sizeof(float) + (double)rest.primitive_count * 3 * sizeof(uint32_t) : 0;
}

static void morph(DeformJob *job, Attribute attribute, Span span) {
    const Deformation *deformation = job->deformation;
    size_t begin = span.begin * attribute_width(attribute), end = span.end * attribute_width(attribute);
    float *values = *attribute_in(job->mesh, attribute);
    memcpy(values + begin, *attribute_in(&job->rest, attribute) + begin, (end - begin) * sizeof(float));
    for (size_t t = 0; deformation->weights && t < deformation->primitive->target_count; t++) {
        const float *offsets = active_offsets(deformation, t, attribute), weight = deformation->weights[t];
        for (size_t i = begin; offsets && i < end; i++)
            values[i] += weight * offsets[i];
    }
}

// Weights count by their shares, as quantized ones seldom sum to 1. With none, the first joint has it all.
static bool blend_joints(const Deformation *deformation, size_t vertex, Joint *blend) {
    const RigPrimitive *primitive = deformation->primitive;
    size_t first = 4 * (primitive->first_vertex + vertex);
    Joint sum = {};
    float total = 0;
    for (size_t set = 0; set < primitive->influence_count; set++) {
        const float *joints = primitive->influences[set].joints->values + first;
        const float *weights = primitive->influences[set].weights->values + first;
        for (int i = 0; i < 4; i++) {
            if (weights[i] == 0)
                continue;
            if (!(joints[i] >= 0 && joints[i] < (double)deformation->joint_count))
                return false;
            const Joint *joint = &deformation->joints[(uint32_t)joints[i]];
            for (int row = 0; row < 3; row++)
                sum.rows[row] += weights[i] * joint->rows[row];
            total += weights[i];
        }
    }
    for (int row = 0; row < 3; row++)
        blend->rows[row] = total != 0 ? sum.rows[row] / total : deformation->joints[0].rows[row];
    return true;
}

static Vec3 row_of(const Joint *joint, int row) {
    return (Vec3){joint->rows[row][0], joint->rows[row][1], joint->rows[row][2]};
}

static Vec3 times_rows(Vec3 x, Vec3 y, Vec3 z, Vec3 v) {
    return (Vec3){vec3_dot(x, v), vec3_dot(y, v), vec3_dot(z, v)};
}

static void skin_vertex(const Joint *joint, Mesh *mesh, size_t vertex) {
    Vec3 x = row_of(joint, 0), y = row_of(joint, 1), z = row_of(joint, 2);
    Vec3 offset = {joint->rows[0][3], joint->rows[1][3], joint->rows[2][3]};
    float *position = mesh->positions + 3 * vertex;
    vec3_store(position, vec3_add(times_rows(x, y, z, vec3_load(position)), offset));
    if (!mesh->normals)
        return;
    float *normal = mesh->normals + 3 * vertex,
          *tangent = mesh->tangents ? mesh->tangents + 4 * vertex : NULL;
    Vec3 across = vec3_cross(y, z);
    double handedness = vec3_dot(x, across) < 0 ? -1 : 1;
    Vec3 turned = times_rows(across, vec3_cross(z, x), vec3_cross(x, y), vec3_load(normal));
    vec3_store(normal, vec3_scale(vec3_unit(turned), handedness));
    if (tangent) {
        vec3_store(tangent, vec3_unit(times_rows(x, y, z, vec3_load(tangent))));
        tangent[3] *= handedness;
    }
}

static bool changes(DeformJob *job, Attribute attribute) {
    return *attribute_in(job->mesh, attribute) != *attribute_in(&job->rest, attribute);
}

static void deform_chunk(void *context, Span span) {
    DeformJob *job = context;
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++)
        if (changes(job, a))
            morph(job, a, span);
    for (size_t vertex = span.begin; job->deformation->joints && vertex < span.end; vertex++) {
        Joint blend;
        if (blend_joints(job->deformation, vertex, &blend))
            skin_vertex(&blend, job->mesh, vertex);
        else
            job->no_such_joint = true;
    }
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++) {
        if (!changes(job, a))
            continue;
        float *values = *attribute_in(job->mesh, a) + span.begin * attribute_width(a);
        if (!keep_finite(values, (span.end - span.begin) * attribute_width(a)))
            job->not_finite = true;
        if (a == ATTRIBUTE_NORMAL || a == ATTRIBUTE_TANGENT)
            normalize_directions(values, span.end - span.begin, attribute_width(a));
    }
}

bool generate_normals(Mesh *mesh, const TaskContext *work) {
    mesh->indices = arena_copy(work->arena, mesh->indices, mesh->primitive_count, 3 * sizeof(uint32_t));
    float *normals = mesh->normals ? mesh_attribute_alloc(work->arena, mesh->vertex_count, 3) : NULL;
    if (normals)
        mesh->normals = memcpy(normals, mesh->normals, sizeof(float) * 3 * mesh->vertex_count);
    return !arena_failed(work->arena) && mesh_add_normals(mesh, work);
}

DeformResult deform(const Deformation *deformation, const TaskContext *work, Mesh *mesh) {
    DeformJob job = {.deformation = deformation, .rest = deformation->primitive->mesh, .mesh = mesh};
    *mesh = (Mesh){.mode = job.rest.mode,
                   .vertex_count = job.rest.vertex_count,
                   .primitive_count = job.rest.primitive_count,
                   .indices = job.rest.given_order ? (uint32_t *)job.rest.given_indices : job.rest.indices};
    for (Attribute a = 0; a < ATTRIBUTE_COUNT; a++) {
        float *values = *attribute_in(&job.rest, a);
        *attribute_in(mesh, a) =
            values && count_passes(deformation, a)
                ? mesh_attribute_alloc(work->arena, mesh->vertex_count, attribute_width(a))
                : values;
    }
    if (arena_failed(work->arena) || !for_each_span(work, mesh->vertex_count, CHUNK, deform_chunk, &job))
        return DEFORM_INTERRUPTED;
    if (job.no_such_joint || job.not_finite)
        return job.no_such_joint ? DEFORM_NO_SUCH_JOINT : DEFORM_NOT_FINITE;
    if (deformation->primitive->needs_normals && !generate_normals(mesh, work))
        return DEFORM_INTERRUPTED;
    return mesh_finish(mesh, work) ? DEFORM_DONE : DEFORM_INTERRUPTED;
}
