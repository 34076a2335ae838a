// Scenes and nodes, with the skins, lights, cameras and instances that nodes carry.
#pragma once

#include "api/import/gltf/document.h"
#include "api/import/gltf/rig.h"

// Fills in all of the rig but its animations. A mesh that no scene shows is not read.
bool gltf_read_nodes(Document *document, Rig *rig);
