// Each span is cut into equal steps of its parameter, as many as its sharpest bend needs. A tube has a ring
// at each step, carried along without twist, and turns a corner between two spans in an elbow of further
// rings.
#include "renderer/base/spans.h"
#include "renderer/geometry/bernstein.h"
#include "renderer/geometry/bezier.h"

enum { MAX_STEPS = 1 << 20, FEWEST_SIDES = 4, RINGS_PER_TASK = 1 << 10 };
constexpr double INSET = 1e-7; // tangents are taken this far inside, where a doubled end point has one

typedef struct Bend {
    double acceleration; // the greatest second derivative
    double turning;      // the greatest rate at which the tangent turns, in radians
    double corner;       // the angle from the span before
} Bend;

typedef struct Form {
    Curve curve;
    double size;
    Bend *bends; // by span
    bool closed; // a tube then has no ends, and an elbow before its first span
} Form;

typedef struct Ring {
    Vec3 centre, tangent, normal;
    double distance; // along the curve
} Ring;

static const Vec3 *span_points(const Curve *curve, size_t span) {
    return curve->points + span * curve->degree;
}

static Vec3 point_at(const Curve *curve, size_t span, double t) {
    double weights[CURVE_MAX_DEGREE + 1];
    bernstein_weights(curve->degree, t, weights);
    return bezier_point(span_points(curve, span), 1, curve->degree, weights);
}

// Where the curve stands still, it keeps the direction that it had.
static Vec3 tangent_at(const Curve *curve, size_t span, double t, Vec3 before) {
    double weights[CURVE_MAX_DEGREE];
    bernstein_weights(curve->degree - 1, CLAMP(t, INSET, 1 - INSET), weights);
    Vec3 tangent = vec3_unit(bezier_tangent(span_points(curve, span), 1, curve->degree, weights));
    return vec3_dot(tangent, tangent) > 0 ? tangent : before;
}

static double angle_between(Vec3 a, Vec3 b) { return atan2(vec3_length(vec3_cross(a, b)), vec3_dot(a, b)); }

// By sampling, since the bound from the control points is far too loose at a high degree.
static void measure_span(void *context, size_t span, unsigned) {
    const Form *form = context;
    const Curve *curve = &form->curve;
    unsigned samples = curve->degree == 1 ? 1 : 32 + 2 * curve->degree;
    Bend bend = {};
    Vec3 point = span_points(curve, span)[0], chord = {};
    for (unsigned i = 1; i <= samples; i++) {
        Vec3 next = point_at(curve, span, (double)i / samples), next_chord = vec3_sub(next, point);
        if (i > 1) {
            bend.acceleration =
                fmax(bend.acceleration, vec3_length(vec3_sub(next_chord, chord)) * samples * samples);
            bend.turning = fmax(bend.turning, angle_between(chord, next_chord) * samples);
        }
        point = next, chord = next_chord;
    }
    form->bends[span] = bend;
}

static bool measure_corners(Form *form, const TaskContext *work) {
    const Curve *curve = &form->curve;
    Vec3 tangent = form->closed ? tangent_at(curve, curve->span_count - 1, 1, (Vec3){}) : (Vec3){};
    for (size_t span = 0; span < curve->span_count; span++) {
        if (span % 256 == 0 && is_cancelled(work))
            return false;
        Vec3 start = tangent_at(curve, span, 0, tangent);
        form->bends[span].corner = vec3_dot(tangent, tangent) > 0 ? angle_between(tangent, start) : 0;
        tangent = tangent_at(curve, span, 1, start);
    }
    return true;
}

// A tube spends half of its error along the curve and half around it.
static double allowed_error(const Form *form, unsigned level) {
    return bezier_level_error(form->size, level) / (form->curve.radius > 0 ? 2 : 1);
}

// The angle of an arc of the tube's radius whose chord has the allowed error.
static double arc_step(const Form *form, unsigned level) {
    return sqrt(8 * allowed_error(form, level) / form->curve.radius);
}

static size_t span_steps(const Form *form, size_t span, unsigned level) {
    const Bend *bend = &form->bends[span];
    double outer = 1.1 * bend->acceleration + form->curve.radius * bend->turning * bend->turning;
    return (size_t)fmin(fmax(ceil(sqrt(outer / (8 * allowed_error(form, level)))), 1), MAX_STEPS);
}

static size_t elbow_steps(const Form *form, size_t span, unsigned level) {
    double corner = form->bends[span].corner;
    return form->curve.radius > 0 && corner > 1e-3 ? (size_t)ceil(corner / fmin(arc_step(form, level), 1))
                                                   : 0;
}

static size_t tube_sides(const Form *form, unsigned level) {
    return (size_t)fmax(ceil(2 * M_PI / arc_step(form, level)), FEWEST_SIDES);
}

static size_t count_steps(const Form *form, unsigned level) {
    size_t steps = 0;
    for (size_t span = 0; span < form->curve.span_count; span++)
        steps += elbow_steps(form, span, level) + span_steps(form, span, level);
    return steps;
}

static uint64_t count_primitives(const void *context, unsigned level) {
    const Form *form = context;
    size_t steps = count_steps(form, level);
    return form->curve.radius > 0 ? 2 * tube_sides(form, level) * (steps + !form->closed) : steps;
}

static Vec3 any_normal(Vec3 tangent) {
    return vec3_unit(vec3_cross(tangent, fabs(tangent.y) < 0.9 ? (Vec3){0, 1, 0} : (Vec3){1, 0, 0}));
}

// Of `v` about a unit axis.
static Vec3 rotated(Vec3 v, Vec3 axis, double angle) {
    Vec3 along = vec3_scale(axis, vec3_dot(axis, v));
    return vec3_add(along, vec3_add(vec3_scale(vec3_sub(v, along), cos(angle)),
                                    vec3_scale(vec3_cross(axis, v), sin(angle))));
}

// The ring after one, turned by a share of the least rotation that would give it the new tangent.
static Ring next_ring(const Ring *ring, Vec3 centre, Vec3 tangent, double share) {
    Vec3 axis = vec3_cross(ring->tangent, tangent);
    axis = vec3_length(axis) > 1e-9 ? vec3_unit(axis) : ring->normal;
    double angle = share * angle_between(ring->tangent, tangent);
    return (Ring){centre, vec3_unit(rotated(ring->tangent, axis, angle)),
                  vec3_unit(rotated(ring->normal, axis, angle)),
                  ring->distance + vec3_length(vec3_sub(centre, ring->centre))};
}

static bool place_rings(const Form *form, unsigned level, const TaskContext *work, Ring *ring) {
    const Curve *curve = &form->curve;
    Vec3 tangent = tangent_at(curve, form->closed ? curve->span_count - 1 : 0, form->closed, (Vec3){1, 0, 0});
    *ring = (Ring){curve->points[0], tangent, any_normal(tangent), 0};
    for (size_t span = 0; span < curve->span_count; span++) {
        tangent = tangent_at(curve, span, 0, ring->tangent);
        for (size_t left = elbow_steps(form, span, level); left > 0; left--, ring++)
            ring[1] = next_ring(ring, ring->centre, tangent, 1.0 / left);
        for (size_t step = 1, steps = span_steps(form, span, level); step <= steps; step++, ring++) {
            double t = (double)step / steps;
            if (step % 256 == 1 && is_cancelled(work))
                return false;
            ring[1] = next_ring(ring, point_at(curve, span, t), tangent_at(curve, span, t, ring->tangent), 1);
        }
    }
    return true;
}

typedef struct Tube {
    const Ring *rings;
    size_t steps, sides;
    double radius;
    double twist; // spread along a closed tube, so that its last ring meets its first
    Mesh *mesh;
} Tube;

static void store_vertex(const Mesh *mesh, size_t vertex, Vec3 position, Vec3 normal, double u, double v) {
    vec3_store(mesh->positions + 3 * vertex, position);
    vec3_store(mesh->normals + 3 * vertex, normal);
    mesh->uvs[0][2 * vertex] = u, mesh->uvs[0][2 * vertex + 1] = v;
}

static Vec3 ring_outward(const Tube *tube, const Ring *ring, size_t side, double along) {
    return rotated(ring->normal, ring->tangent,
                   2 * M_PI * (side % tube->sides) / tube->sides + tube->twist * along);
}

static void store_rings(void *context, Span span) {
    const Tube *tube = context;
    size_t around = tube->sides + 1;
    double length = tube->rings[tube->steps].distance;
    for (size_t i = span.begin; i < span.end; i++)
        for (size_t side = 0; side < around; side++) {
            const Ring *ring = &tube->rings[i];
            double along = length > 0 ? ring->distance / length : 0;
            Vec3 outward = ring_outward(tube, ring, side, along);
            uint32_t own = i * around + side, ahead = own + around;
            store_vertex(tube->mesh, own, vec3_add(ring->centre, vec3_scale(outward, tube->radius)), outward,
                         along, (double)side / tube->sides);
            if (i == tube->steps || side == tube->sides)
                continue;
            uint32_t *corners = tube->mesh->indices + 6 * (i * tube->sides + side);
            corners[0] = own, corners[1] = own + 1, corners[2] = ahead;
            corners[3] = ahead, corners[4] = own + 1, corners[5] = ahead + 1;
        }
}

static void add_cap(const Tube *tube, bool at_end) {
    Mesh *mesh = tube->mesh;
    const Ring *ring = &tube->rings[at_end ? tube->steps : 0];
    Vec3 normal = vec3_scale(ring->tangent, at_end ? 1 : -1);
    uint32_t centre = mesh->vertex_count++;
    store_vertex(mesh, centre, ring->centre, normal, at_end, 0.5);
    for (size_t side = 0; side < tube->sides; side++) {
        Vec3 position =
            vec3_add(ring->centre, vec3_scale(ring_outward(tube, ring, side, at_end), tube->radius));
        store_vertex(mesh, mesh->vertex_count++, position, normal, at_end, 0.5);
        uint32_t *corners = mesh->indices + (size_t)3 * mesh->primitive_count++;
        corners[0] = centre, corners[2 - at_end] = centre + 1 + side,
        corners[1 + at_end] = centre + 1 + (side + 1) % tube->sides;
    }
}

static bool make_tube(const Form *form, unsigned level, const Ring *rings, size_t steps,
                      const TaskContext *work, Mesh *mesh) {
    Tube tube = {rings, steps, tube_sides(form, level), form->curve.radius, 0, mesh};
    if (form->closed)
        tube.twist = atan2(vec3_dot(vec3_cross(rings[steps].normal, rings->normal), rings->tangent),
                           vec3_dot(rings[steps].normal, rings->normal));
    if (!mesh_alloc(mesh, MESH_TRIANGLES, (steps + 3) * (tube.sides + 1), count_primitives(form, level),
                    work->arena) ||
        !for_each_span(work, steps + 1, RINGS_PER_TASK, store_rings, &tube))
        return false;
    mesh->vertex_count = (steps + 1) * (tube.sides + 1), mesh->primitive_count = 2 * steps * tube.sides;
    for (int end = 0; !form->closed && end < 2; end++)
        add_cap(&tube, end);
    return true;
}

static bool make_lines(const Ring *rings, size_t steps, Arena *arena, Mesh *mesh) {
    *mesh = (Mesh){.mode = MESH_LINES,
                   .vertex_count = steps + 1,
                   .primitive_count = steps,
                   .indices = ARENA_ARRAY(arena, uint32_t, 2 * steps),
                   .positions = mesh_attribute_alloc(arena, steps + 1, 3)};
    if (!mesh->indices || !mesh->positions)
        return false;
    for (size_t i = 0; i <= steps; i++)
        vec3_store(mesh->positions + 3 * i, rings[i].centre);
    for (size_t i = 0; i < 2 * steps; i++)
        mesh->indices[i] = (i + 1) / 2;
    return true;
}

static bool tessellate(const void *context, unsigned level, const TaskContext *work, Mesh *mesh) {
    const Form *form = context;
    size_t steps = count_steps(form, level);
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    Ring *rings = scratch ? ARENA_ARRAY(scratch, Ring, steps + 1) : NULL;
    return rings && place_rings(form, level, work, rings) &&
           (form->curve.radius > 0 ? make_tube(form, level, rings, steps, work, mesh)
                                   : make_lines(rings, steps, work->arena, mesh));
}

const Mesh *curve_create(const Curve *curve, uint64_t limit, const TaskContext *work, uint64_t *primitives) {
    size_t count = curve->span_count * curve->degree + 1;
    Box box = box_of_points(curve->points, count);
    Vec3 margin = {curve->radius, curve->radius, curve->radius};
    box = (Box){vec3_sub(box.min, margin), vec3_add(box.max, margin)};
    Form form = {.curve = *curve,
                 .size = vec3_length(box_size(box)),
                 .bends = ARENA_ARRAY(work->arena, Bend, curve->span_count),
                 .closed = vec3_length(vec3_sub(curve->points[0], curve->points[count - 1])) == 0};
    form.curve.points = arena_copy(work->arena, curve->points, count, sizeof(Vec3));
    *primitives = 0;
    if (!form.bends || !form.curve.points || !parallel_for(work, curve->span_count, measure_span, &form) ||
        !measure_corners(&form, work))
        return NULL;
    const Form *kept = arena_copy(work->arena, &form, 1, sizeof form);
    return kept ? bezier_levels(kept, box, count_primitives, tessellate, limit, work, primitives) : NULL;
}
