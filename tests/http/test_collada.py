"""COLLADA files with the traits of their exporters, whose bounds and colours are worked out by hand."""

import random

import numpy as np
import pytest
from model_checks import describe_model, get_albedos, get_bounds, get_opacity, get_warning_codes, render_front
from scene_parts import png, srgb

BLENDER = "Blender 4.2.0 commit date:2024-07-16"
RED, BLUE = [255, 0, 0], [0, 0, 255]
SQUARE_POINTS = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]
VERTEX_INPUT = '<input semantic="VERTEX" source="#vertices" offset="0"/>'
SQUARE_FACES = f'<polylist count="1" material="slot">{VERTEX_INPUT}<vcount>4</vcount><p>0 1 2 3</p></polylist>'


def approx(expected):
    return pytest.approx(expected, abs=1e-4)


def join_numbers(values):
    return " ".join(map(str, values))


def make_source(identifier, values, stride=1):
    kind = "Name_array" if isinstance(values[0], str) else "float_array"
    return (f'<source id="{identifier}"><{kind}>{join_numbers(values)}</{kind}>'
            f'<technique_common><accessor stride="{stride}"/></technique_common></source>')


def make_translation(x, y, z):
    return [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1]


def make_instance(material="paint", inputs="", kind="geometry", url="#shape"):
    return (f'<instance_{kind} url="{url}"><bind_material><technique_common><instance_material symbol="slot" '
            f'target="#{material}">{inputs}</instance_material></technique_common></bind_material></instance_{kind}>')


def make_material(identifier, shader, kind="phong", parameters=""):
    return (f'<library_effects><effect id="{identifier}"><profile_COMMON>{parameters}<technique><{kind}>{shader}'
            f'</{kind}></technique></profile_COMMON></effect></library_effects><library_materials>'
            f'<material id="{identifier}"><instance_effect url="#{identifier}"/></material></library_materials>')


def make_diffuse(*color):
    return f"<diffuse><color>{join_numbers(color)} 1</color></diffuse>"


def make_animation(target, times, values, stride=1, identifier="move"):
    return (f'<library_animations><animation id="{identifier}">{make_source(identifier + "-in", times)}'
            f'{make_source(identifier + "-out", values, stride)}<sampler id="{identifier}-sampler">'
            f'<input semantic="INPUT" source="#{identifier}-in"/><input semantic="OUTPUT" source="#{identifier}-out"/>'
            f'</sampler><channel source="#{identifier}-sampler" target="{target}"/></animation></library_animations>')


def make_file(libraries="", nodes=None, faces=SQUARE_FACES, points=SQUARE_POINTS, tool="a modeller", asset=""):
    nodes = nodes or f"<node>{make_instance()}</node>"
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><contributor><authoring_tool>{tool}</authoring_tool></contributor>{asset}</asset>{libraries}
<library_geometries><geometry id="shape"><mesh>{make_source("points", points, 3)}
<vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>{faces}</mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>""".encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_names_and_the_unit_are_kept(server, encoding):
    nodes = f'<node id="a" name="nuts &amp; bolts"><node name="&#220;ber \U0001F529">{make_instance()}</node></node>'
    text = make_file(make_material("paint", ""), nodes, asset='<unit name="foot" meter="0.3048"/>').decode()
    description = describe_model(server, ("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding))
    assert description["part_names"] == ["nuts & bolts", "Über \U0001F529"]
    assert (description["material_names"], description["unit"]) == (["paint"], "ft")


def test_a_long_comment_may_precede_the_root_element(server):
    body = make_file().replace(b"<COLLADA", b"<!--" + b" licence" * 2000 + b"--><COLLADA")
    assert get_bounds(server, body) == get_bounds(server, make_file())


def test_malformed_text_of_real_exporters_is_read(server):
    body = make_file(nodes=f'<node name="R&D \x01 >LATIN">{make_instance()}</node>').replace(b"LATIN", b"\xe9")
    body = body.replace(b"1 1 0 0 1 0<", b"1 2,5 <!-- 9 --> 0 <![CDATA[0 1]]> 0<")
    assert get_bounds(server, body) == [0, 0, 0, 1, 2.5, 0]


@pytest.mark.parametrize("asset, transform, expected", [
    ("<up_axis>Z_UP</up_axis>", "", [0, 0, -1, 1, 0, 0]),
    ("<up_axis>X_UP</up_axis>", "", [-1, 0, 0, 0, 1, 0]),
    ("", "<translate>5 0 0</translate><rotate>0 0 1 90</rotate><scale>2 3 1</scale>", [2, 0, 0, 5, 2, 0]),
    ("", f"<matrix>{join_numbers(make_translation(1, 2, 3))}</matrix>", [1, 2, 3, 2, 3, 3]),
    ("", "<lookat>2 0 0 0 0 0 0 1 0</lookat>", [2, 0, -1, 2, 1, 0]),
])
def test_transforms(server, asset, transform, expected):
    body = make_file(nodes=f"<node>{transform}{make_instance()}</node>", asset=asset)
    assert get_bounds(server, body) == approx(expected)


def test_coordinates_far_from_the_origin_keep_their_precision(server):
    points = [value * 0.25 + 5e8 for value in SQUARE_POINTS]
    assert get_bounds(server, make_file(points=points)) == [5e8, 5e8, 5e8, 5e8 + 0.25, 5e8 + 0.25, 5e8]


@pytest.mark.parametrize("kind, indices, triangle_count, line_count", [
    ("triangles", "0 1 2 0 2 3", 2, 0), ("polygons", "0 1 2 3", 2, 0), ("trifans", "0 1 2 3", 2, 0),
    ("tristrips", "0 1 3 2", 2, 0), ("lines", "0 1 2 3", 0, 2), ("linestrips", "0 1 2 3", 0, 3)])
def test_every_kind_of_primitive(server, kind, indices, triangle_count, line_count):
    description = describe_model(server, make_file(faces=f"<{kind}>{VERTEX_INPUT}<p>{indices}</p></{kind}>"))
    assert (description["triangles"], description["lines"]) == (triangle_count, line_count)


@pytest.mark.parametrize("seed", range(6))
def test_the_holes_of_a_polygon_stay_open(server, seed):
    """A wall of 9 by 9 has windows of 1 by 1 on a grid, in random order and with random windings."""
    generator = random.Random(seed)
    cells = generator.sample([(x, y) for x in range(1, 9, 2) for y in range(1, 9, 2)], 4 + 2 * seed)
    points, rings = [9 * value for value in SQUARE_POINTS], "<p>0 1 2 3</p>"
    expected = np.ones((9, 9), bool)
    for x, y in cells:
        first = len(points) // 3
        rings += f"<h>{join_numbers(range(first, first + 4)[::generator.choice([1, -1])])}</h>"
        points += [x, y, 0, x + 1, y, 0, x + 1, y + 1, 0, x, y + 1, 0]
        expected[8 - y, x] = False
    body = make_file(faces=f"<polygons>{VERTEX_INPUT}<ph>{rings}</ph></polygons>", points=points)
    camera = {"camera.projection": "orthographic", "camera.height": 9}
    alpha = render_front(server, body, width=36, **camera)[..., 3]
    assert ((alpha > 127) == np.kron(expected, np.ones((4, 4), bool))).all()


@pytest.mark.parametrize("tool, expected", [
    ("SketchUp 23.0", [153, 102, 51]), (BLENDER, [srgb(0.6), srgb(0.4), srgb(0.2)])])
def test_colors_are_in_the_exporters_color_space(server, tool, expected):
    body = make_file(make_material("paint", make_diffuse(0.6, 0.4, 0.2)), tool=tool)
    assert get_albedos(server, body)[0, 0] == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("tool, mode, color, factor, expected", [
    ("a modeller", "A_ONE", "1 1 1 1", 0.25, 0.25),
    ("a modeller", "A_ONE", "0 0 0 0.5", None, 0.5),
    ("a modeller", "A_ZERO", "0 0 0 0.25", 1, 0.75),
    ("a modeller", "RGB_ONE", "0.5 0.5 0.5 1", 0.5, 0.25),
    ("a modeller", "A_ONE", "1 1 1 0", 1, 0),
    ("a modeller", None, None, 0.4, 0.4),
    ("a modeller", None, None, 0, 1),
    ("FBX COLLADA exporter", "RGB_ZERO", "1 1 1 1", 0.25, 0.75),
    ("FBX COLLADA exporter", "RGB_ZERO", "1 1 1 1", 0, 1),
    ("FBX COLLADA exporter", "RGB_ZERO", "1 1 1 1", 1, 1),
    ("FBX COLLADA exporter", None, "1 1 1 1", 0.25, 0.75),
    ("Google SketchUp 6.4.112", None, "1 1 1 1", 0.25, 0.75),
    ("Google SketchUp 8.0.4811", None, "1 1 1 1", 0.25, 0.25),
])
def test_opacity(server, tool, mode, color, factor, expected):
    attribute = f' opaque="{mode}"' if mode else ""
    shader = f"<transparent{attribute}><color>{color}</color></transparent>" if color else ""
    shader += "" if factor is None else f"<transparency><float>{factor}</float></transparency>"
    corners = [f'<node><translate>{xy} {xy} 0</translate>{make_instance("solid")}</node>' for xy in (-1, 1)]
    nodes = f"<node>{make_instance()}</node>" + "".join(corners)
    body = make_file(make_material("paint", shader) + make_material("solid", ""), nodes, tool=tool)
    assert get_opacity(server, body) == pytest.approx(expected, abs=0.01)


def make_textured_file(image, inputs="", tool="a modeller"):
    """The square has the UV sets 1, which equals x and y, and 4, which is mirrored and has a third number."""
    parameters = ('<newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>'
                  '<newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>')
    libraries = make_material("paint", '<diffuse><texture texture="sampler" texcoord="uv"/></diffuse>', "lambert",
                              parameters)
    libraries += f'<library_images><image id="image"><data>{image.hex()}</data></image></library_images>'
    sources = make_source("plain", [0, 0, 1, 0, 1, 1, 0, 1], 2)
    sources += make_source("mirrored", [1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 1, 0], 3)
    uv_inputs = ('<input semantic="TEXCOORD" source="#plain" offset="0" set="1"/>'
                 '<input semantic="TEXCOORD" source="#mirrored" offset="0" set="4"/>')
    return make_file(libraries, f"<node>{make_instance(inputs=inputs)}</node>",
                     sources + SQUARE_FACES.replace("<vcount>", uv_inputs + "<vcount>"), tool=tool)


@pytest.mark.parametrize("uv_set, expected", [(1, [RED, BLUE]), (4, [BLUE, RED]), (0, [RED, BLUE])])
def test_an_embedded_texture_uses_the_uv_set_that_is_bound(server, uv_set, expected):
    inputs = f'<bind_vertex_input semantic="uv" input_semantic="TEXCOORD" input_set="{uv_set}"/>'
    assert get_albedos(server, make_textured_file(png([[RED] * 8 + [BLUE] * 8]), inputs))[0].tolist() == expected


@pytest.mark.parametrize("tool, expected", [("SketchUp 23.0", 0.4), ("a modeller", 1)])
def test_sketchup_shows_the_alpha_of_a_texture(server, tool, expected):
    body = make_textured_file(png([[(255, 0, 0, 102)]]), tool=tool)
    assert get_opacity(server, body) == pytest.approx(expected, abs=0.01)


def test_instances_of_one_geometry_have_their_own_materials(server):
    libraries = make_material("red", make_diffuse(1, 0, 0)) + make_material("blue", make_diffuse(0, 0, 1))
    libraries += f'<library_nodes><node id="door"><scale>1 2 1</scale>{make_instance("red")}</node></library_nodes>'
    nodes = ('<node><instance_node url="#door"/></node>'
             f'<node><translate>1 0 0</translate><scale>1 2 1</scale>{make_instance("blue")}</node>')
    assert get_albedos(server, make_file(libraries, nodes))[0].tolist() == [RED, BLUE]


def test_faces_without_a_material_are_neutral_and_twin_faces_are_kept(server):
    twins = SQUARE_FACES + SQUARE_FACES.replace("0 1 2 3", "3 2 1 0")
    nodes = '<node><instance_geometry url="#shape"/></node>'
    body = make_file(make_material("red", make_diffuse(1, 0, 0)), nodes, twins)
    assert describe_model(server, body)["triangles"] == 4
    assert np.ptp(get_albedos(server, body)[0, 0]) < 30


def test_an_invisible_node_hides_its_descendants(server):
    extra = '<extra><technique profile="FCOLLADA"><visibility>0</visibility></technique></extra>'
    nodes = f'<node name="shown">{make_instance()}</node>'
    nodes += f'<node><node name="collider">{make_instance()}</node>{extra}</node>'
    assert describe_model(server, make_file(nodes=nodes))["part_names"] == ["shown"]


@pytest.mark.parametrize("tool, bind_shape_z", [("a modeller", 7), (BLENDER, 0)])
def test_a_skin_over_a_morph_is_posed_and_animated(server, tool, bind_shape_z):
    """The mesh is bound at z = 7, and half morphed to a width of 3. Its top follows a joint that has risen by 2."""
    target = make_source("wide-points", [0, 0, 0, 3, 0, 0, 3, 1, 0, 0, 1, 0], 3)
    libraries = f"""<library_geometries><geometry id="wide"><mesh>{target}<vertices>
<input semantic="POSITION" source="#wide-points"/></vertices></mesh></geometry></library_geometries>
<library_controllers><controller id="morph"><morph source="#shape">{make_source("targets", ["wide"])}
{make_source("amounts", [0.5])}<targets><input semantic="MORPH_TARGET" source="#targets"/>
<input semantic="MORPH_WEIGHT" source="#amounts"/></targets></morph></controller>
<controller id="skin"><skin source="#morph">
<bind_shape_matrix>{join_numbers(make_translation(0, 0, bind_shape_z))}</bind_shape_matrix>
{make_source("joints", ["bone"])}{make_source("binds", make_translation(0, -4, -7), 16)}{make_source("weights", [1])}
<joints><input semantic="JOINT" source="#joints"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
<vertex_weights><input semantic="JOINT" source="#joints" offset="0"/>
<input semantic="WEIGHT" source="#weights" offset="1"/><vcount>0 1 1 1</vcount><v>-1 0 0 0 0 0</v></vertex_weights>
</skin></controller></library_controllers>"""
    libraries += make_animation("joint/pose", [0, 2], make_translation(0, 6, 0) + make_translation(0, 10, 0), 16)
    libraries += make_animation("amounts(0)", [0, 2], [1, 1], identifier="widen")
    nodes = f"""<node sid="bone"/><node><translate>0 0 7</translate><node id="joint" sid="bone" type="JOINT">
<matrix sid="pose">{join_numbers(make_translation(0, 6, 0))}</matrix></node>
<node><instance_controller url="#skin"><skeleton>#joint</skeleton></instance_controller></node></node>"""
    body = make_file(libraries, nodes, tool=tool)
    assert get_bounds(server, body) == approx([0, 0, 7, 2, 3, 7])
    assert get_bounds(server, body, time=0.5) == approx([0, 0, 7, 3, 4, 7])


def test_a_clip_plays_its_range_of_a_channel(server):
    libraries = make_animation("wheel/spin.ANGLE", [0, 4], [0, 360])
    libraries += ('<library_animation_clips><animation_clip name="late" start="1" end="3">'
                  '<instance_animation url="#move"/></animation_clip></library_animation_clips>')
    body = make_file(libraries, f'<node id="wheel"><rotate sid="spin">0 0 1 0</rotate>{make_instance()}</node>')
    assert get_bounds(server, body, animation="late", time=1) == approx([-1, -1, 0, 0, 0, 0])


def test_cameras_and_lights_are_kept(server):
    libraries = """<library_cameras><camera id="lens"><optics><technique_common><perspective><xfov>90</xfov>
<aspect_ratio>1</aspect_ratio></perspective></technique_common></optics></camera></library_cameras>
<library_lights><light id="bulb"><technique_common><point><color>1000 1000 1000</color></point></technique_common>
</light></library_lights>"""
    nodes = (f'<node>{make_instance()}</node><node name="front"><translate>0 0 1</translate>'
             '<instance_camera url="#lens"/><instance_light url="#bulb"/></node>')
    body = make_file(libraries, nodes)
    assert describe_model(server, body)["lights"] == 1
    image = server.render(body, width=32, ground="false", background="transparent", **{"camera.from_model": "front"})
    assert image.image().getchannel("A").point(lambda value: value > 127).getbbox() == (16, 0, 32, 16)


@pytest.mark.parametrize("arguments, code", [
    ({"nodes": f'<node>{make_instance()}<instance_node url="other.dae#tree"/></node>'}, "missing-geometry"),
    ({"faces": SQUARE_FACES.replace('count="1"', 'count="2"')}, "missing-geometry"),
    ({"nodes": f'<node>{make_instance()}{make_instance(url="#curve")}</node>',
      "libraries": '<library_geometries><geometry id="curve"><spline/></geometry></library_geometries>'},
     "unsupported-geometry"),
])
def test_what_is_not_drawn_gets_a_warning(server, arguments, code):
    assert get_warning_codes(server, make_file(**arguments)) == [code]


@pytest.mark.parametrize("body, cause", [
    (make_file()[:-40], "truncated"),
    (make_file().replace(b"</mesh>", b""), "does not match <mesh>"),
    (make_file(faces=SQUARE_FACES.replace("2 3", "2 4")), "refers to vertex 4"),
    (make_file(nodes='<node id="loop"><instance_node url="#loop"/></node>'), "cycle"),
    (make_file(nodes="<node>" * 300 + make_instance() + "</node>" * 300), "--max-nesting"),
], ids=["truncated", "unclosed", "index", "cycle", "deep"])
def test_errors_name_the_format_and_never_gltf(server, body, cause):
    detail = server.post("/v1/render", body).problem(422)["detail"]
    assert cause in detail and "COLLADA" in detail and "glTF" not in detail
