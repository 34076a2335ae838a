#include "api/import/converted.h"

#include "api/import/common/converter.h"
#include "api/import/foreign.h"
#include "api/import/gltf/gltf.h"

// What the converter may use grows with the file. The time stays below a request's usual deadline.
enum {
    MIN_MEMORY = 160 << 20,
    MEMORY_PER_BYTE = 50,
    MIN_SECONDS = 5,
    BYTES_PER_SECOND = 2 << 20,
    MAX_SECONDS = 25
};

bool converted_recognize(Bytes file) { return foreign_format(file).converted_as != NULL; }

static bool convert_to_glb(const Import *import, Foreign format, Bytes *glb) {
    Bytes file = import->file->bytes;
    ConverterRequest request = {.format = format.converted_as,
                                .description = format.name,
                                .input = file,
                                .max_memory = MIN_MEMORY + MEMORY_PER_BYTE * file.size,
                                .max_seconds = MIN(MIN_SECONDS + file.size / BYTES_PER_SECOND, MAX_SECONDS)};
    TaskContext scratch = context_with_arena(import->work, import->scratch);
    return converter_run(&request, import->limits, &scratch, glb, import->problem);
}

bool converted_read(const Import *import, Model *model) {
    Foreign format = foreign_format(import->file->bytes);
    NamedFile glb = {.name = import->file->name};
    Import as_gltf = *import;
    as_gltf.file = &glb;
    if (!convert_to_glb(import, format, &glb.bytes) || !gltf_read_converted(&as_gltf, model))
        return false;
    model->format = format.converted_as;
    return true;
}
