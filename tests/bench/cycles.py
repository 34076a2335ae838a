"""Runs inside Blender. Draws the scene that a JSON file describes with Cycles, once for each number of samples."""

import json
import math
import sys
import time
from pathlib import Path

import bpy
import numpy

setattr(numpy, "bool", bool)  # Blender 3.4's glTF importer still uses it
order_path = Path(sys.argv[-1])
order = json.loads(order_path.read_text())

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=order["model"])
scene = bpy.context.scene

# glTF's +Z, on which the camera stands, is Blender's -Y.
bpy.ops.object.camera_add(location=(0, -order["distance"], 0), rotation=(math.pi / 2, 0, 0))
scene.camera = bpy.context.object
scene.camera.data.angle = math.radians(order["fov"])
scene.camera.data.clip_start = order["distance"] / 100

if order["environment"]:
    scene.world = bpy.data.worlds.new("sky")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = bpy.data.images.load(order["environment"])
    tree.links.new(sky.outputs["Color"], tree.nodes["Background"].inputs["Color"])

scene.render.engine = "CYCLES"
scene.render.resolution_x = scene.render.resolution_y = order["side"]
scene.render.use_persistent_data = True
scene.render.dither_intensity = 0
scene.view_settings.view_transform = "Standard"
scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
scene.cycles.pixel_filter_type = "BOX"

seconds = {}
for samples in [1, 1, *order["samples"]]:  # the first builds what the others keep
    scene.cycles.samples = samples
    scene.render.filepath = str(order_path.with_name(f"{samples}.png"))
    start = time.perf_counter()
    bpy.ops.render.render(write_still=True)
    seconds[samples] = time.perf_counter() - start
order_path.with_name("seconds.json").write_text(json.dumps(seconds))
