#include "renderer/geometry/levels.h"

enum { FEW_PRIMITIVES = 1 << 16 };

Mesh *level_tessellate(const Detail *detail, unsigned level, const TaskContext *work) {
    Mesh *mesh = ARENA_ZEROED(work->arena, Mesh, 1);
    return mesh && detail->tessellate(detail->form, level, work, mesh) && mesh_finish(mesh, work) ? mesh
                                                                                                  : NULL;
}

const Mesh *levels_tessellate(const Detail *detail, unsigned usual, const TaskContext *work) {
    Detail *kept = arena_copy(work->arena, detail, 1, sizeof *detail);
    Level *levels = arena_copy(work->arena, detail->levels, detail->level_count, sizeof(Level));
    if (!kept || !levels)
        return NULL;
    kept->levels = levels;
    Mesh *mesh = NULL;
    for (unsigned i = 0; i < detail->level_count; i++) {
        bool same = mesh && levels[i].primitive_count == mesh->primitive_count;
        if (!same && i > usual)
            break;
        if (!same && i < usual && levels[i].primitive_count > FEW_PRIMITIVES)
            continue;
        mesh = same ? mesh : level_tessellate(detail, i, work);
        if (!mesh)
            return NULL;
        levels[i].mesh = mesh;
    }
    if (mesh)
        mesh->details = kept, mesh->detail_count = 1;
    return mesh;
}
