import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmsam.rendering.camera import Camera

cameras = st.builds(
    Camera,
    yaw=st.floats(0, 360),
    pitch=st.floats(-10, 90),
    zoom=st.floats(0.1, 10),
    orthographic=st.booleans(),
)
drags = st.floats(-0.5, 0.5)
CENTRE = (3.0, 1.0, -2.0)


@given(cameras)
def test_the_figure_is_in_the_middle(camera):
    pixels = camera.projection(CENTRE, 1.7, 800, 600).pixels(np.array(CENTRE))
    assert pixels == pytest.approx([400, 300])


@given(cameras)
def test_the_picture_is_never_mirrored(camera):
    right, up, into = camera.axes()
    assert np.cross(right, up) == pytest.approx(-into)


@given(cameras, drags, drags)
def test_the_figure_stays_under_a_panning_mouse(camera, right, down):
    pixels = camera.panned(right, down).projection(CENTRE, 1.7, 800, 600).pixels(np.array(CENTRE))
    assert pixels == pytest.approx([400 + 600 * right, 300 + 600 * down])


@given(cameras, st.floats(0.01, 100))
def test_figures_of_any_size_look_alike(camera, size):
    point = np.array([0.02, 0.03, -0.01])
    usual = camera.projection((0, 0, 0), 1, 800, 600).pixels(point)
    assert camera.projection((0, 0, 0), size, 800, 600).pixels(size * point) == pytest.approx(usual)


def test_only_perspective_enlarges_what_is_near():
    points = np.array([[0.5, 0, 1], [0.5, 0, -1]])
    near, far = Camera(0, 0).projection((0, 0, 0), 2, 800, 600).pixels(points)
    assert near[0] > far[0] > 400
    near, far = Camera(0, 0, orthographic=True).projection((0, 0, 0), 2, 800, 600).pixels(points)
    assert near == pytest.approx(far)


def test_an_anchored_camera_stays_until_it_is_framed():
    camera = Camera(anchor=(0.0, 0.0, 0.0), zoom=3)
    assert camera.projection(CENTRE, 1, 80, 60).target == pytest.approx([0, 0, 0])
    assert camera.framed(CENTRE) == Camera(anchor=CENTRE)
