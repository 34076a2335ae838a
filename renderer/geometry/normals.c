// The corners at each position form a fan. A fan is cut into groups of triangles that no crease parts, and
// each group gets the mean of its normals, weighted by area and by the angle at the corner. Where one plane
// holds most of that weight the group takes the plane's normal: a large face stays flat up to its fillet.
// Explicit smoothing groups replace the crease angle and the rule for planes.
#include "renderer/geometry/normals.h"

#include "renderer/geometry/fans.h"
#include "renderer/geometry/weld.h"

#include <string.h>

enum {
    CHUNK = 1 << 12,      // positions to a task
    LINK_CHUNK = 1 << 20, // corners between two looks at is_cancelled
    WIDENING_STEPS = 8,   // triangles looked at around each neighbouring corner
    FAN_MAX = 256,        // a longer fan is smoothed in pieces, which bounds the time per corner
};

// A triangle as seen from one of its corners.
typedef struct Wedge {
    Vec3 normal;
    double area, weight;
    uint32_t corner, vertex;
} Wedge;

// A copy of a vertex for the other side of a crease, and a corner that is to use one.
typedef struct Split {
    uint32_t source;
    float normal[3];
} Split;

typedef struct Move {
    uint32_t corner, split;
} Move;

// What a task found. It is applied once no task reads the indices any more.
typedef struct Changes {
    Split *splits;
    Move *moves;
    size_t split_count, move_count;
    size_t first_vertex; // of its splits in the grown mesh
    bool curved;
} Changes;

typedef struct Smoothing {
    Mesh *mesh;
    Fans fans;
    const uint32_t *welded;           // the position of each vertex
    const uint32_t *smoothing_groups; // by triangle, or NULL
    bool *has_group_edge; // by position, with smoothing_groups: its triangles are flat or in several groups
    const TaskContext *work;    // in the scratch arena
    Changes *changes;           // by task
    struct Smoother *smoothers; // by worker
} Smoothing;

typedef struct Smoother {
    const Smoothing *job;
    Changes changes;
    size_t split_capacity, move_capacity;
    Wedge fan[FAN_MAX];
} Smoother;

static bool is_unset(const float *normal) { return normal[0] == 0 && normal[1] == 0 && normal[2] == 0; }
static bool is_equal(const float *a, const float *b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

// False for a triangle with no area.
static bool wedge_measure(Wedge *wedge, const Mesh *mesh, uint32_t corner) {
    const uint32_t *indices = mesh->indices + corner;
    size_t vertex = *indices, next = indices[TO_NEXT_CORNER[corner % 3]],
           last = indices[TO_PREVIOUS_CORNER[corner % 3]];
    Vec3 apex = vec3_load(mesh->positions + 3 * vertex);
    Vec3 a = vec3_sub(vec3_load(mesh->positions + 3 * next), apex);
    Vec3 b = vec3_sub(vec3_load(mesh->positions + 3 * last), apex);
    Vec3 cross = vec3_cross(a, b);
    double area = vec3_length(cross), dot = vec3_dot(a, b);
    if (area == 0)
        return false;
    // In right angles, without an arc tangent. The two parts of a right angle still add up to exactly one.
    double angle = 1 - dot / (fabs(dot) + area);
    *wedge = (Wedge){vec3_scale(cross, 1 / area), area, area * angle, corner, vertex};
    return true;
}

static void wedge_move(Wedge *fan, size_t from, size_t to) {
    if (from == to)
        return;
    Wedge displaced = fan[to];
    fan[to] = fan[from];
    fan[from] = displaced;
}

// Moves to the front all that the first wedge reaches in steps below the crease angle, and counts them.
static size_t gather_group(Wedge *fan, size_t count) {
    size_t size = 1;
    for (size_t member = 0; member < size && size < count; member++)
        for (size_t i = size; i < count; i++)
            if (vec3_dot(fan[member].normal, fan[i].normal) > COS_CREASE)
                wedge_move(fan, i, size++);
    return size;
}

static bool are_coplanar(const Wedge *a, const Wedge *b) {
    Vec3 difference = vec3_sub(a->normal, b->normal);
    return vec3_dot(difference, difference) < COPLANAR;
}

// A sliver may be part of a wide facet. So it weighs as the largest triangle in its plane at its other
// corners.
static void wedge_widen(Wedge *wedge, const Smoothing *job) {
    const uint32_t *indices = job->mesh->indices + wedge->corner;
    uint32_t others[2] = {indices[TO_NEXT_CORNER[wedge->corner % 3]],
                          indices[TO_PREVIOUS_CORNER[wedge->corner % 3]]};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        uint32_t corner = job->fans.last[job->welded[others[i]]];
        for (int step = 0; step < WIDENING_STEPS && corner != NO_CORNER;
             step++, corner = job->fans.previous[corner]) {
            Wedge other;
            if (wedge_measure(&other, job->mesh, corner) && other.area > wedge->area &&
                are_coplanar(wedge, &other))
                wedge->weight *= other.area / wedge->area, wedge->area = other.area;
        }
    }
}

typedef struct Blend {
    Vec3 normal;
    bool curved, dominated;
} Blend;

static Blend blend_group(const Wedge *group, size_t size) {
    Vec3 sum = {};
    double total = 0, in_plane = 0;
    const Wedge *heaviest = group;
    for (const Wedge *wedge = group; wedge < group + size; wedge++) {
        sum = vec3_add(sum, vec3_scale(wedge->normal, wedge->weight));
        total += wedge->weight;
        heaviest = wedge->weight > heaviest->weight ? wedge : heaviest;
    }
    for (const Wedge *wedge = group; wedge < group + size; wedge++)
        in_plane += wedge->weight * are_coplanar(wedge, heaviest);
    if (in_plane < total && in_plane > DOMINANT_SHARE * total)
        return (Blend){heaviest->normal, true, true};
    return (Blend){vec3_unit(sum), in_plane < total, false};
}

// Points the corner at a copy of its vertex. The corners of a group come in a row, so a copy that will do is
// among the last few.
static void split_corner(Smoother *smoother, const Wedge *wedge, const float *normal) {
    Arena *arena = smoother->job->work->arena;
    Changes *changes = &smoother->changes;
    Split *splits = arena_grow(arena, changes->splits, &smoother->split_capacity, changes->split_count + 1,
                               sizeof(Split));
    Move *moves =
        arena_grow(arena, changes->moves, &smoother->move_capacity, changes->move_count + 1, sizeof(Move));
    if (!splits || !moves)
        return;
    changes->splits = splits, changes->moves = moves;

    size_t split = changes->split_count;
    for (size_t i = split; i > 0 && i + 4 > changes->split_count; i--)
        if (splits[i - 1].source == wedge->vertex && is_equal(splits[i - 1].normal, normal))
            split = i - 1;
    if (split == changes->split_count)
        splits[changes->split_count++] = (Split){wedge->vertex, {normal[0], normal[1], normal[2]}};
    moves[changes->move_count++] = (Move){wedge->corner, split};
}

static void assign(Smoother *smoother, const Wedge *wedges, size_t count, Vec3 direction) {
    float normal[3];
    vec3_store(normal, direction);
    for (size_t i = 0; i < count; i++) {
        float *held = smoother->job->fans.normals + (size_t)3 * wedges[i].vertex;
        if (is_unset(held))
            memcpy(held, normal, sizeof normal);
        else if (!is_equal(held, normal))
            split_corner(smoother, &wedges[i], normal);
    }
}

static void smooth_by_angle(Smoother *smoother, Wedge *fan, size_t count) {
    while (count > 0) {
        size_t size = gather_group(fan, count), served = 0;
        Blend blend = blend_group(fan, size);
        if (blend.dominated) {
            for (size_t i = 0; i < size; i++)
                wedge_widen(&fan[i], smoother->job);
            blend = blend_group(fan, size);
        }
        for (size_t i = 0; i < size; i++)
            if (vec3_dot(fan[i].normal, blend.normal) > (blend.dominated ? COS_TANGENT : COS_CREASE))
                wedge_move(fan, i, served++);
        assign(smoother, fan, served, blend.normal);
        smoother->changes.curved |= blend.curved;
        // Around the tip of a cone the mean suits no triangle, so each keeps its own normal.
        if (served == 0)
            for (; served < size; served++)
                assign(smoother, fan + served, 1, fan[served].normal);
        fan += served, count -= served;
    }
}

static bool are_back_to_back(const Wedge *a, const Wedge *b) {
    return vec3_dot(a->normal, b->normal) < -0.95;
}

static bool has_back_to_back_wedges(const Wedge *fan, size_t count) {
    for (size_t i = 1; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (are_back_to_back(&fan[i], &fan[j]))
                return true;
    return false;
}

// Whether the edge that leaves the corner of `a` is the one that arrives at the corner of `b`.
static bool is_followed_by(const Smoothing *job, const Wedge *a, const Wedge *b) {
    const uint32_t *indices = job->mesh->indices;
    return job->welded[indices[(int64_t)a->corner + TO_NEXT_CORNER[a->corner % 3]]] ==
           job->welded[indices[(int64_t)b->corner + TO_PREVIOUS_CORNER[b->corner % 3]]];
}

// Moves to the front the wedges on the same side of the surface as the first, and counts them.
static size_t gather_side(const Smoothing *job, Wedge *fan, size_t count) {
    size_t size = 1;
    for (const Wedge *member = fan; member < fan + size && size < count; member++)
        for (size_t i = size; i < count; i++)
            if (!are_back_to_back(member, &fan[i]) &&
                (is_followed_by(job, member, &fan[i]) || is_followed_by(job, &fan[i], member)))
                wedge_move(fan, i, size++);
    return size;
}

// Blends the wedges of one explicit smoothing group. Back-to-back copies of a surface would cancel, so each
// side is blended separately.
static void smooth_explicit_group(Smoother *smoother, Wedge *fan, size_t count) {
    bool is_two_sided = has_back_to_back_wedges(fan, count);
    while (count > 0) {
        size_t size = is_two_sided ? gather_side(smoother->job, fan, count) : count;
        Vec3 sum = {};
        for (size_t i = 0; i < size; i++) {
            sum = vec3_add(sum, vec3_scale(fan[i].normal, fan[i].weight));
            smoother->changes.curved |= !are_coplanar(&fan[i], fan);
        }
        Vec3 mean = vec3_unit(sum);
        for (size_t i = 0; i < size; i++)
            assign(smoother, &fan[i], 1, vec3_dot(mean, fan[i].normal) > 0 ? mean : fan[i].normal);
        fan += size, count -= size;
    }
}

static void smooth_fan(Smoother *smoother, size_t count) {
    const uint32_t *groups = smoother->job->smoothing_groups;
    for (Wedge *fan = smoother->fan; count > 0;) {
        uint32_t group = groups ? groups[fan->corner / 3] : SMOOTHING_BY_ANGLE;
        size_t size = groups ? 1 : count;
        for (size_t i = size; i < count && group != SMOOTHING_FLAT; i++)
            if (groups[fan[i].corner / 3] == group)
                wedge_move(fan, i, size++);
        if (group == SMOOTHING_BY_ANGLE)
            smooth_by_angle(smoother, fan, size);
        else
            smooth_explicit_group(smoother, fan, size);
        fan += size, count -= size;
    }
}

static void smooth_positions(void *context, size_t index, unsigned worker) {
    const Smoothing *job = context;
    Smoother *smoother = &job->smoothers[worker];
    Changes *found = &smoother->changes;
    smoother->job = job;
    found->split_count = found->move_count = 0;
    Span span = chunk_span(index, job->mesh->vertex_count, CHUNK);
    const bool *has_group_edge = job->has_group_edge;
    uint32_t positions[CHUNK];
    size_t left = 0;
    for (size_t position = span.begin; position < span.end; position++) {
        positions[left] = position;
        left += job->fans.last[position] != NO_CORNER && !(has_group_edge && has_group_edge[position]);
    }
    left = KERNEL_FOR(job->work->isa, smooth_plain_fans)(&job->fans, positions, left, &found->curved);
    for (size_t position = span.begin; has_group_edge && position < span.end; position++)
        if (has_group_edge[position])
            positions[left++] = position;
    for (size_t i = 0; i < left; i++)
        for (uint32_t corner = job->fans.last[positions[i]]; corner != NO_CORNER;) {
            size_t count = 0;
            for (; corner != NO_CORNER && count < FAN_MAX; corner = job->fans.previous[corner])
                count += wedge_measure(&smoother->fan[count], job->mesh, corner);
            smooth_fan(smoother, count);
            if (count == FAN_MAX && is_cancelled(job->work))
                return;
        }
    Changes *kept = &job->changes[index];
    *kept = *found;
    kept->splits = arena_copy(job->work->arena, found->splits, found->split_count, sizeof(Split));
    kept->moves = arena_copy(job->work->arena, found->moves, found->move_count, sizeof(Move));
}

// Also takes the page faults of the lists, which would otherwise fall to the one thread that links them.
static void clear_positions(void *context, size_t index, unsigned) {
    const Smoothing *job = context;
    const Mesh *mesh = job->mesh;
    Span span = chunk_span(index, mesh->vertex_count, CHUNK);
    size_t count = span.end - span.begin, corners = (size_t)3 * mesh->primitive_count;
    memset(job->fans.last + span.begin, 0xFF, count * sizeof(uint32_t));
    if (mesh->normals)
        memcpy(job->fans.normals + 3 * span.begin, mesh->normals + 3 * span.begin, 3 * count * sizeof(float));
    else
        memset(job->fans.normals + 3 * span.begin, 0, 3 * count * sizeof(float));
    for (size_t i = corners * span.begin / mesh->vertex_count; i < corners * span.end / mesh->vertex_count;
         i += 1024)
        job->fans.previous[i] = NO_CORNER;
}

static bool link_corners(const Smoothing *job) {
    const uint32_t *indices = job->mesh->indices, *welded = job->welded, *groups = job->smoothing_groups;
    const float *given = job->mesh->normals;
    uint32_t *last = job->fans.last, *previous = job->fans.previous;
    size_t corners = (size_t)3 * job->mesh->primitive_count;
    for (size_t chunk = 0; chunk < chunk_count(corners, LINK_CHUNK) && !is_cancelled(job->work); chunk++) {
        Span span = chunk_span(chunk, corners, LINK_CHUNK);
        for (size_t corner = span.begin; corner < span.end; corner++) {
            size_t vertex = indices[corner], position = welded[vertex];
            if (given && !is_unset(given + 3 * vertex))
                continue;
            if (groups && (groups[corner / 3] == SMOOTHING_FLAT ||
                           (last[position] != NO_CORNER && groups[last[position] / 3] != groups[corner / 3])))
                job->has_group_edge[position] = true;
            previous[corner] = last[position];
            last[position] = corner;
        }
    }
    return !is_cancelled(job->work);
}

typedef struct Attribute {
    float **values;
    unsigned width;
} Attribute;

typedef struct Growth {
    const Smoothing *job;
    Attribute attributes[6];
    const float *sources[6];
} Growth;

static void apply_changes(void *context, size_t index, unsigned) {
    const Growth *growth = context;
    const Changes *changes = &growth->job->changes[index];
    Mesh *mesh = growth->job->mesh;
    Span span = chunk_span(index, mesh->vertex_count, CHUNK);
    for (size_t a = 0; a < COUNT_OF(growth->attributes); a++) {
        const float *source = growth->sources[a];
        float *values = *growth->attributes[a].values;
        size_t width = growth->attributes[a].width, size = width * sizeof(float);
        if (!source || source == values)
            continue;
        memcpy(values + width * span.begin, source + width * span.begin, (span.end - span.begin) * size);
        for (size_t i = 0; i < changes->split_count; i++)
            memcpy(values + width * (changes->first_vertex + i),
                   values == mesh->normals ? changes->splits[i].normal
                                           : source + width * changes->splits[i].source,
                   size);
    }
    for (size_t i = 0; i < changes->move_count; i++)
        mesh->indices[changes->moves[i].corner] = changes->first_vertex + changes->moves[i].split;
}

// Gives the mesh its normals, and the split vertices after its own.
static bool grow_mesh(const Smoothing *job, size_t task_count, const TaskContext *work) {
    Mesh *mesh = job->mesh;
    size_t vertex_count = mesh->vertex_count;
    bool needed = mesh->normals;
    for (size_t i = 0; i < task_count; i++) {
        job->changes[i].first_vertex = vertex_count;
        vertex_count += job->changes[i].split_count;
        needed |= job->changes[i].curved;
    }
    if (!needed || vertex_count > UINT32_MAX)
        return true;

    mesh->normals = job->fans.normals;
    Growth growth = {.job = job,
                     .attributes = {{&mesh->normals, 3},
                                    {&mesh->positions, 3},
                                    {&mesh->tangents, 4},
                                    {&mesh->uvs[0], 2},
                                    {&mesh->uvs[1], 2},
                                    {&mesh->colors, 4}}};
    for (size_t a = 0; a < COUNT_OF(growth.attributes); a++) {
        float **values = growth.attributes[a].values;
        growth.sources[a] = *values;
        if (*values && (values == &mesh->normals || vertex_count > mesh->vertex_count))
            *values = mesh_attribute_alloc(work->arena, vertex_count, growth.attributes[a].width);
    }
    if (arena_failed(work->arena) || !parallel_for(work, task_count, apply_changes, &growth))
        return false;
    mesh->vertex_count = vertex_count;
    return true;
}

static bool add_normals(Mesh *mesh, const uint32_t *smoothing_groups, const TaskContext *scratch,
                        const TaskContext *work) {
    size_t task_count = chunk_count(mesh->vertex_count, CHUNK);
    const uint32_t *welded = weld_positions(mesh->positions, mesh->vertex_count, scratch);
    Smoothing job = {
        .mesh = mesh,
        .welded = welded,
        .smoothing_groups = smoothing_groups,
        .has_group_edge = smoothing_groups ? ARENA_ZEROED(scratch->arena, bool, mesh->vertex_count) : NULL,
        .work = scratch,
        .fans = {.mesh = mesh,
                 .last = ARENA_ARRAY(scratch->arena, uint32_t, mesh->vertex_count),
                 .previous = ARENA_ARRAY(scratch->arena, uint32_t, (size_t)3 * mesh->primitive_count),
                 .normals = ARENA_ARRAY(scratch->arena, float, (size_t)3 * mesh->vertex_count)},
        .changes = ARENA_ARRAY(scratch->arena, Changes, task_count),
        .smoothers = ARENA_ARRAY(scratch->arena, Smoother, get_thread_count(work)),
    };
    if (!welded || arena_failed(scratch->arena))
        return false;
    for (unsigned worker = 0; worker < get_thread_count(work); worker++)
        memset(&job.smoothers[worker], 0, offsetof(Smoother, fan));
    return parallel_for(scratch, task_count, clear_positions, &job) && link_corners(&job) &&
           parallel_for(scratch, task_count, smooth_positions, &job) && grow_mesh(&job, task_count, work);
}

static bool is_flat_everywhere(const Mesh *mesh, const uint32_t *smoothing_groups) {
    for (size_t i = 0; smoothing_groups && i < mesh->primitive_count; i++)
        if (smoothing_groups[i] != SMOOTHING_FLAT)
            return false;
    return smoothing_groups && !mesh->normals;
}

bool mesh_add_grouped_normals(Mesh *mesh, const uint32_t *smoothing_groups, const TaskContext *work) {
    // Corners are numbered in 32 bits. A mesh with more has no triangle large enough to look flat.
    if (mesh->mode != MESH_TRIANGLES || mesh->primitive_count == 0 ||
        mesh->primitive_count >= NO_CORNER / 3 || is_flat_everywhere(mesh, smoothing_groups))
        return true;
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    return scratch.arena && add_normals(mesh, smoothing_groups, &scratch, work);
}
