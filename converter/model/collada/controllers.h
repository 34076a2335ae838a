// COLLADA <controller> elements: skins and morphs.
#pragma once

#include "converter/model/collada/geometry.h"

// Returns the deformed mesh of `controller`, converting it on first use; NULL if its geometry is missing.
ColladaMesh *collada_get_controlled_mesh(ColladaDocument *document, XmlElement *controller);
// Returns the skin for the <instance_controller> `instance` of `controller`, whose mesh is in `holder`; NULL
// if that has no <skin>. Each <node> of the scene must have its SourceNode in `converted`.
const SourceSkin *collada_get_skin(ColladaDocument *document, const XmlElement *instance,
                                   const XmlElement *controller, const SourceNode *holder);
