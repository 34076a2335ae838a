// Parses the beam lattice extension and its balls.
#include "api/import/3mf/lattice.h"
#include "api/import/3mf/parser.h"

static double get_radius(const char **attributes, const char *name, double fallback) {
    double radius;
    return xml_get_number(attributes, name, &radius) && radius > 0 && isfinite(radius) ? radius : fallback;
}

static bool is_butt_cap(const char **attributes, const char *name, bool fallback) {
    return xml_get_attribute(attributes, name) ? text_is(xml_get_text(attributes, name), "butt") : fallback;
}

// Returns the attributes pid and `entry_name` for all three corners, with `inherited` as their defaults.
static Properties get_properties(const char **attributes, const char *entry_name, Properties inherited) {
    uint32_t group = xml_get_index(attributes, "pid"), entry = xml_get_index(attributes, entry_name);
    entry = entry == NO_INDEX ? inherited.entries[0] : entry;
    return (Properties){group == NO_INDEX ? inherited.group : group, {entry, entry, entry}};
}

static const char *parse_lattice(Parser *parser, const char **attributes) {
    Object *object = &parser->resource->object;
    if (object->lattice)
        return "a mesh can have only one beamlattice";
    Lattice lattice = {.joints = ARENA_ZEROED(parser->import->scratch, LatticeJoint, object->points.count),
                       .joint_count = object->points.count,
                       .radius = get_radius(attributes, "radius", 0),
                       .ball_radius = get_radius(attributes, "ballradius", 0),
                       .min_length = get_radius(attributes, "minlength", 0),
                       .has_butt_caps = is_butt_cap(attributes, "cap", false),
                       .has_all_balls = text_is(xml_get_text(attributes, "ballmode"), "all"),
                       .properties = get_properties(attributes, "pindex", object->properties)};
    Text clipping = xml_get_text(attributes, "clippingmode");
    if (text_is(clipping, "inside") || text_is(clipping, "outside"))
        warnings_add(parser->import->warnings, "unsupported-extension",
                     "a beam lattice of the 3MF is drawn whole, and not clipped by its mesh");
    object->lattice = arena_copy(parser->import->scratch, &lattice, 1, sizeof lattice);
    return lattice.joints && object->lattice ? NULL : XML_INTERRUPTED;
}

static void update_joint(Lattice *lattice, const Beam *beam, int end) {
    LatticeJoint *joint = &lattice->joints[beam->vertices[end]];
    if (!beam->has_butt_cap[end] && beam->radii[end] >= joint->cap_radius) {
        joint->cap_radius = beam->radii[end];
        joint->cap_properties = (Properties){beam->properties.group, {beam->properties.entries[end]}};
    }
    if (lattice->has_all_balls && joint->ball_radius == 0)
        joint->ball_radius = lattice->ball_radius, joint->ball_properties = lattice->properties;
}

static const char *parse_beam(Parser *parser, const char **attributes) {
    Lattice *lattice = parser->resource->object.lattice;
    Beam beam = {.vertices = {xml_get_index(attributes, "v1"), xml_get_index(attributes, "v2")}};
    if (!lattice || MAX(beam.vertices[0], beam.vertices[1]) >= lattice->joint_count)
        return "v1 or v2 of a beam is not a vertex index of its lattice";
    const Vec3 *points = parser->resource->object.points.items;
    double length = vec3_length(vec3_sub(points[beam.vertices[0]], points[beam.vertices[1]]));
    if (!(length > 0 && length >= lattice->min_length))
        return NULL;
    beam.radii[0] = get_radius(attributes, "r1", lattice->radius);
    beam.radii[1] = get_radius(attributes, "r2", beam.radii[0]);
    beam.has_butt_cap[0] = is_butt_cap(attributes, "cap1", lattice->has_butt_caps);
    beam.has_butt_cap[1] = is_butt_cap(attributes, "cap2", lattice->has_butt_caps);
    beam.properties = get_properties(attributes, "p1", lattice->properties);
    beam.properties.entries[1] = get_properties(attributes, "p2", beam.properties).entries[0];
    if (beam.radii[0] == 0)
        return "a beam or its lattice needs a radius above 0";
    update_joint(lattice, &beam, 0);
    update_joint(lattice, &beam, 1);
    return parser_append(parser, &lattice->beams, &beam, 1, sizeof beam);
}

static const char *parse_ball(Parser *parser, const char **attributes) {
    Lattice *lattice = parser->resource->object.lattice;
    uint32_t vertex = xml_get_index(attributes, "vindex");
    if (!lattice || vertex >= lattice->joint_count)
        return "the vindex of a ball is not a vertex index of its lattice";
    lattice->joints[vertex].ball_radius = get_radius(attributes, "r", lattice->ball_radius);
    lattice->joints[vertex].ball_properties = get_properties(attributes, "p", lattice->properties);
    return NULL;
}

const Element LATTICE_ELEMENTS[] = {
    {"beam", parse_beam, RESOURCE_OBJECT, RESOURCE_NONE},
    {"ball", parse_ball, RESOURCE_OBJECT, RESOURCE_NONE},
    {"beamlattice", parse_lattice, RESOURCE_OBJECT, RESOURCE_NONE},
    {},
};
