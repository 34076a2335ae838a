// libdraco, which is C++ only, behind one C function.
#pragma once

#include "api/import/gltf/elements.h"
#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

typedef struct DracoAttribute {
    uint32_t id;
    Elements *elements; // all but `normalized` is filled in
} DracoAttribute;

typedef enum DracoResult {
    DRACO_DECODED,
    DRACO_INTERRUPTED,
    DRACO_DAMAGED,
    DRACO_TOO_LARGE,
    DRACO_LACKS_ATTRIBUTE
} DracoResult;

// The results are in the work's arena. The library may allocate `allowance` bytes in all.
DracoResult draco_decode(Bytes data, size_t allowance, const TaskContext *work,
                         const DracoAttribute *attributes, size_t attribute_count, Elements *indices);
