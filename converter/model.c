// Converts a model to GLB: a reader makes a SourceScene of the file, and one writer serializes it.
#include "converter/conversion.h"
#include "converter/model/collada/collada.h"
#include "converter/model/conventions.h"
#include "converter/model/fbx/fbx.h"
#include "converter/model/glb/glb.h"
#include "converter/model/three_ds.h"

void convert_model(const char *format, const char *input, size_t input_size) {
    Bytes file = {(const uint8_t *)input, input_size};
    Arena *arena = arena_create_infallible();
    SourceScene scene = {.arena = arena, .images = {.arena = arena}};
    if (strcmp(format, "fbx") == 0)
        fbx_read_scene(file, &scene);
    else if (strcmp(format, "dae") == 0)
        collada_read_scene(file, &scene);
    else if (strcmp(format, "3ds") == 0)
        three_ds_read_scene(file, &scene);
    else
        reject_file("the converter has no reader for \"%.20s\"", format);
    scene_apply_conventions(&scene);
    glb_write_scene(&scene);
}
