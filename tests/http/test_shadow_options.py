"""The scene format's shadow options reach the picture."""

import pytest

AMBIENT = {"type": "ambient", "intensity": 0}
SUN = {"type": "directional", "direction": [1, -1, 0]}
BULB = {"type": "point", "position": [-3, 4, 0], "intensity": 30}


def scene(light, box=(), floor=(), **output):
    """A box whose shadow falls on the middle of the picture."""
    return {
        "output": {"width": 16, **output},
        "camera": {"position": [0, 6, 1], "target": [0, 0, 0]},
        "lights": [AMBIENT, light],
        "objects": [
            {"children": [{"shape": "plane", "scale": 9}], **dict(floor)},
            {"children": [{"shape": "box", "position": [-1.2, 1.4, 0]}], **dict(box)},
        ],
    }


@pytest.mark.parametrize(("body", "shadowed"), [
    (scene(SUN), True),
    (scene(SUN, box={"cast_shadow": False}), False),
    (scene(SUN, floor={"receive_shadow": False}), False),
    (scene(SUN, box={"receive_shadow": False}, floor={"cast_shadow": False}), True),
    (scene(BULB), False),
    (scene({**BULB, "shadow": True}), True),
    (scene({**BULB, "size": 0.1}), True),
    (scene({**BULB, "type": "spot", "direction": [3, -4, 0], "shadow": {"filter": "poisson"}}), True),
])
def test_what_casts_and_what_receives(server, body, shadowed):
    assert (server.render(body).image().getpixel((8, 8))[0] == 0) == shadowed


def test_a_size_alone_asks_for_soft_shadows(server):
    def drawn(**more):
        return server.render(scene({**SUN, "size": 30, **more})).image().tobytes()

    assert drawn() == drawn(shadow={"filter": "pcss"}) != drawn(shadow={"filter": "pcf"})


def test_the_map_shown_is_that_of_the_first_light_with_shadows(server):
    body = scene({**SUN, "shadow": {"cascades": 1}}, **{"pass": "shadow-map"})
    red, green, blue, _ = server.render(body).image().getpixel((8, 8))
    assert red == green == blue > 0


@pytest.mark.parametrize(("body", "pointer"), [
    (scene(SUN) | {"output": {"pass": "cascades", "light": 0}}, "/output/light"),
    (scene(SUN) | {"output": {"pass": "cascades", "light": 2}}, "/output/light"),
    (scene(SUN) | {"output": {"light": 1}}, "/output/light"),
    (scene(BULB) | {"output": {"pass": "shadow-map"}}, "/output/pass"),
])
def test_a_pass_needs_a_light_with_maps(server, body, pointer):
    assert server.post("/v1/render", body).problem(422)["pointer"] == pointer
