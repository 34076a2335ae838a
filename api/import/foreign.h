// Names what rasterd cannot read, so that a refusal can say what was sent.
#pragma once

#include "renderer/base/bytes.h"

typedef struct Foreign {
    const char *name; // to follow "looks like": "a STEP file"
    bool is_model;
    const char *converted_as; // the converter's name for it; NULL if that cannot read it either
} Foreign;

Foreign foreign_format(Bytes file);
