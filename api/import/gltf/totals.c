#include "api/import/gltf/totals.h"

static void add_all(Totals *sum, NodeList list, const Totals *of_node) {
    for (size_t i = 0; i < list.count; i++) {
        const Totals *more = &of_node[list.nodes[i]];
        sum->nodes += more->nodes;
        sum->parts += more->parts;
        sum->primitives += more->primitives;
        sum->lights += more->lights;
        sum->cameras += more->cameras;
    }
}

static Totals count_own(const RigNode *node, Totals *of_mesh) {
    Totals own = {.nodes = 1, .lights = node->light != NULL, .cameras = node->camera != NULL};
    if (!node->mesh)
        return own;
    Totals *mesh = &of_mesh[node->mesh->index];
    if (mesh->parts == 0) // its first use
        for (size_t p = 0; p < node->mesh->primitive_count; p++)
            mesh->primitives += node->mesh->primitives[p].mesh.primitive_count;
    mesh->parts = (double)node->mesh->primitive_count;
    own.parts = mesh->parts * (double)node->instance_count;
    own.primitives = mesh->primitives * (double)node->instance_count;
    return own;
}

static bool within_limit(double count, uint64_t limit, const char *what, const char *flag, Problem *problem) {
    return count <= (double)limit ||
           problem_set(problem, PROBLEM_INVALID,
                       "the model has %.15g %s after instancing, and the limit is %llu; %s raises it", count,
                       what, (unsigned long long)limit, flag);
}

bool gltf_count_totals(const Rig *rig, size_t scene, const Limits *limits, Arena *scratch, Totals *totals,
                       Problem *problem) {
    Totals *of_node = ARENA_ARRAY(scratch, Totals, rig->node_count);
    Totals *of_mesh = ARENA_ZEROED(scratch, Totals, rig->mesh_count);
    if (!of_node || !of_mesh)
        return problem_interrupted(problem);
    for (size_t i = rig->node_count; i-- > 0;) {
        uint32_t n = rig->order[i];
        of_node[n] = count_own(&rig->nodes[n], of_mesh);
        add_all(&of_node[n], rig->nodes[n].children, of_node);
    }
    *totals = (Totals){};
    add_all(totals, rig->scenes[scene], of_node);
    return within_limit(totals->primitives, limits->triangles, "triangles", "--max-triangles", problem) &&
           within_limit(totals->parts, limits->objects, "parts", "--max-objects", problem) &&
           within_limit(totals->lights, limits->lights, "lights", "--max-lights", problem) &&
           within_limit(totals->nodes, MAX(limits->objects, rig->node_count), "nodes", "--max-objects",
                        problem);
}
