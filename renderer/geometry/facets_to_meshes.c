// From facets back to meshes.
#include "renderer/geometry/facets.h"

#include <string.h>

enum { MAX_BLENDED = 256 }; // corners of a fan; a longer one is sampled

// The faces of one mesh are a run, and so are its vertices.
typedef struct Export {
    const Facets *facets;
    Classes vertices;
    bool new_normals;
    Mesh *mesh;
    size_t first_face, first_vertex;
} Export;

// Weighted by area, so that a large flat face stays flat beside small steep ones.
static Vec3 blended_normal(const Facets *f, uint32_t corner) {
    Span fan = point_fan(f, f->point_of[corner]);
    Vec3 sum = {};
    for (size_t i = fan.begin; i < fan.end; i += (fan.end - fan.begin) / MAX_BLENDED + 1)
        if (f->layout.normal == NO_TRAIT || vec3_dot(vec3_unit(corner_normal(f, corner)),
                                                     vec3_unit(corner_normal(f, f->fans[i]))) > COS_SAME_SIDE)
            sum = vec3_add(sum, corner_cross(f, f->fans[i]));
    return vec3_unit(vec3_dot(sum, sum) > 0 ? sum : corner_cross(f, corner));
}

static void store_vertices(void *context, Span vertices) {
    const Export *export = context;
    const Facets *f = export->facets;
    const Mesh *mesh = export->mesh;
    for (size_t i = vertices.begin; i < vertices.end; i++) {
        uint32_t corner = export->vertices.first[export->first_vertex + i];
        const float *traits = corner_traits(f, corner);
        vec3_store(mesh->positions + 3 * i, corner_position(f, corner));
        if (mesh->normals)
            vec3_store(mesh->normals + 3 * i,
                       export->new_normals ? blended_normal(f, corner) : corner_normal(f, corner));
        for (int set = 0; set < MESH_UV_SETS; set++)
            if (mesh->uvs[set])
                memcpy(mesh->uvs[set] + 2 * i, traits + f->layout.uvs[set], 2 * sizeof(float));
        if (mesh->colors)
            memcpy(mesh->colors + 4 * i, traits + f->layout.color, 4 * sizeof(float));
    }
}

static void store_indices(void *context, Span faces) {
    const Export *export = context;
    size_t sides = export->facets->sides;
    uint32_t *index = export->mesh->indices + faces.begin * 3 * (sides - 2);
    for (size_t face = faces.begin; face < faces.end; face++) {
        const uint32_t *vertices = export->vertices.of + (export->first_face + face) * sides;
        for (size_t k = 2; k < sides; k++) {
            *index++ = vertices[0] - export->first_vertex;
            *index++ = vertices[k - 1] - export->first_vertex;
            *index++ = vertices[k] - export->first_vertex;
        }
    }
}

static bool export_mesh(Export *export, const Mesh *source, uint32_t number, const TaskContext *work) {
    const Facets *f = export->facets;
    size_t faces = 0, vertices = 0;
    while (export->first_face + faces < f->face_count && f->mesh_of[export->first_face + faces] == number)
        faces++;
    while (export->first_vertex + vertices < export->vertices.count &&
           export->vertices.first[export->first_vertex + vertices] < (export->first_face + faces) * f->sides)
        vertices++;
    Mesh *mesh = export->mesh;
    *mesh = (Mesh){
        .vertex_count = vertices,
        .primitive_count = faces * (f->sides - 2),
        .indices = ARENA_ARRAY(work->arena, uint32_t, 3 * faces * (f->sides - 2)),
        .positions = mesh_attribute_alloc(work->arena, vertices, 3),
        .normals =
            source->normals || export->new_normals ? mesh_attribute_alloc(work->arena, vertices, 3) : NULL,
        .colors = source->colors ? mesh_attribute_alloc(work->arena, vertices, 4) : NULL,
    };
    for (int set = 0; set < MESH_UV_SETS; set++)
        mesh->uvs[set] = source->uvs[set] ? mesh_attribute_alloc(work->arena, vertices, 2) : NULL;
    bool done = !arena_failed(work->arena) && facets_run(f, vertices, store_vertices, export) &&
                facets_run(f, faces, store_indices, export) && mesh_finish(mesh, work);
    export->first_face += faces, export->first_vertex += vertices;
    return done;
}

bool facets_to_meshes(Facets *f, Patchwork patchwork, bool new_normals, const TaskContext *work,
                      Mesh *meshes) {
    Export export = {.facets = f, .new_normals = new_normals};
    bool going = facets_find_vertices(f, f->layout.width, &export.vertices);
    for (size_t i = 0; going && i < patchwork.count; i++) {
        export.mesh = &meshes[i];
        going = export_mesh(&export, patchwork.meshes[i], i, work);
    }
    return going;
}
