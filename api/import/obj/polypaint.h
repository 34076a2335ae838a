// ZBrush's vertex colours: "#MRGB" comments that hold eight hexadecimal digits, MMRRGGBB, for each vertex.
#pragma once

#include "api/import/obj/statements.h"

// Stores the colours in `obj`, unless its `v` statements have their own. The mask byte, MM, is ignored.
void obj_apply_polypaint(ObjData *obj);
