// COLLADA materials, with the effects of the common profile.
#pragma once

#include "converter/model/collada/geometry.h"

// Returns the binding of each slot of `mesh` in the <instance_geometry> or <instance_controller> `instance`.
const MaterialBinding *collada_bind_materials(ColladaDocument *document, const XmlElement *instance,
                                              const ColladaMesh *mesh);
