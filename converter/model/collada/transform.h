// The transform elements of a COLLADA <node>.
#pragma once

#include "converter/model/collada/document.h"

// Parses the transform elements of `node` on first use. Each then has its numbers in `converted`.
void collada_read_transform(ColladaDocument *document, const XmlElement *node);
// Returns how many numbers `element` has as a transform; 0 if it is none.
size_t collada_get_transform_size(const XmlElement *element);
// `parameters` is the XmlElement of a <node>, after collada_read_transform.
TransformEvaluator collada_evaluate_transform;
