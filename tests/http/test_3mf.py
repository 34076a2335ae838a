"""Slicer projects from upload to image and measure."""

import io
import json
import zipfile

import numpy as np
import pytest

CUBE_QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def format_cube(object_id, side, attributes=""):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x in (0, side) for y in (0, side) for z in (0, side))
    triangles = "".join(
        f'<triangle v1="{a}" v2="{b}" v3="{c}"{attributes}/><triangle v1="{a}" v2="{c}" v3="{d}"/>'
        for a, b, c, d in CUBE_QUADS
    )
    mesh = f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"
    return f'<object id="{object_id}">{mesh}</object>'


def write_package(resources, build, files=None):
    namespace = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02"
    model = f'<model xmlns="{namespace}"><resources>{resources}</resources><build>{build}</build></model>'
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in {"3D/3dmodel.model": model, **(files or {})}.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def write_project():
    """Plate 1 has a painted cube of side 10 in a modifier, and plate 2 a mirrored cube of side 20."""
    resources = format_cube(1, 10, ' paint_color="8480813"') + format_cube(2, 50) + format_cube(3, 20)
    resources += '<object id="4"><components><component objectid="1"/><component objectid="2"/></components></object>'
    build = '<item objectid="4"/><item objectid="3" transform="-1 0 0 0 1 0 0 0 1 300 0 0"/>'
    plates = "".join(
        f'<plate><model_instance><metadata key="object_id" value="{object_id}"/></model_instance></plate>'
        for object_id in (4, 3)
    )
    settings = {
        "Metadata/model_settings.config":
            f'<config><object id="4"><part id="2" subtype="modifier_part"/></object>{plates}</config>',
        "Metadata/project_settings.config": json.dumps({"filament_colour": ["#FF0000", "#00FF00"]}),
    }
    return write_package(resources, build, settings)


@pytest.mark.parametrize("selection, volume", [({}, 1000), ({"plate": 2}, 8000), ({"plate": "all"}, 9000)])
def test_a_plate_measures_as_its_model_parts(server, selection, volume):
    scene = {"objects": [{"model": server.upload(write_project()), **selection}]}
    response = server.post("/v1/query", {"scene": scene, "queries": [{"type": "measure", "object": 1}]})
    assert response.ok().json()["results"][0]["volume"] == pytest.approx(volume)


def test_only_the_default_plate_warns_of_omitted_items(server):
    assert server.post("/v1/assets", write_project()).json()["plate_count"] == 2
    assert [warning["code"] for warning in server.stats(write_project())["warnings"]] == ["omitted-items"]
    assert server.stats(write_project(), plate=1)["warnings"] == []


def test_a_missing_plate_is_rejected(server):
    assert "no plate 3; it has 2" in server.render(write_project(), plate=3).problem(422)["detail"]


def test_painted_filaments_are_drawn(server):
    options = {"width": 64, "camera.azimuth": 0, "camera.elevation": 0, "camera.projection": "orthographic"}
    pixels = np.asarray(server.render(write_project(), ground=False, background="transparent", **options).ok().image())
    opaque = pixels[pixels[..., 3] == 255]
    # The code paints 5 eighths of one of the face's two triangles.
    assert np.mean(opaque[:, 1] > opaque[:, 0]) == pytest.approx(5 / 16, abs=0.03)


def test_vertex_colours_interpolate_in_srgb(server):
    corners = "".join(f'<vertex x="{x}" y="0" z="{z}"/>' for x, z in [(0, 0), (1, 0), (1, 1), (0, 1)])
    resources = (
        '<colorgroup id="2"><color color="#FF0000"/><color color="#0000FF"/></colorgroup>'
        f'<object id="1" pid="2" pindex="0"><mesh><vertices>{corners}</vertices><triangles>'
        '<triangle v1="0" v2="1" v3="2" p1="0" p2="1" p3="1"/><triangle v1="0" v2="2" v3="3" p1="0" p2="1" p3="0"/>'
        "</triangles></mesh></object>"
    )
    model = server.upload(write_package(resources, '<item objectid="1"/>'))
    scene = {
        "objects": [{"model": model, "material": {"shading": "unlit"}}],
        "camera": {"projection": "orthographic", "azimuth": 0, "elevation": 0, "height": 1},
        "output": {"width": 32, "height": 32},
    }
    row = np.asarray(server.render(scene).ok().image())[16]
    expected_blue = 255 * (np.arange(32) + 0.5) / 32
    assert np.abs(row[:, 2] - expected_blue).max() <= 1
    assert np.abs(row[:, 0] - (255 - expected_blue)).max() <= 1
