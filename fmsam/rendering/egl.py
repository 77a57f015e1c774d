"""An OpenGL context on Linux that needs no display and no X server."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import pointer
from typing import Any

from OpenGL import EGL
from OpenGL.EGL.EXT.device_enumeration import eglQueryDevicesEXT
from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
from OpenGL.error import Error as OpenGLError

from fmsam.errors import FmsamError

_PLATFORM_SURFACELESS = 0x31DD
_MOST_DEVICES = 32


@contextmanager
def current_context() -> Iterator[None]:
    display, context = _first_context()
    try:
        yield
    finally:
        # The display stays initialised, since other threads may be drawing on it.
        EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)


def _first_context() -> tuple[Any, Any]:
    # NVIDIA's driver is only found as a device. Mesa lists its software renderer last.
    places = [(EGL_PLATFORM_DEVICE_EXT, device) for device in _devices()]
    for platform, device in [*places, (_PLATFORM_SURFACELESS, None)]:
        with suppress(OpenGLError):
            display = eglGetPlatformDisplayEXT(platform, device, None)
            if context := _context_on(display):
                return display, context
    raise FmsamError(
        "no EGL device offers OpenGL 3.3; install the GPU's driver, or Mesa to draw in software "
        "(Debian and Ubuntu: apt install libegl1 libopengl0 libgl1-mesa-dri)"
    )


def _devices() -> list[Any]:
    devices, count = (EGL.EGLDeviceEXT * _MOST_DEVICES)(), EGL.EGLint()
    with suppress(OpenGLError):
        eglQueryDevicesEXT(_MOST_DEVICES, devices, pointer(count))
    return devices[: count.value]


def _context_on(display: Any) -> Any:
    if not EGL.eglInitialize(display, None, None):
        return None
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    config, count = EGL.EGLConfig(), EGL.EGLint()
    wanted = _attributes(
        {EGL.EGL_SURFACE_TYPE: EGL.EGL_PBUFFER_BIT, EGL.EGL_RENDERABLE_TYPE: EGL.EGL_OPENGL_BIT}
    )
    EGL.eglChooseConfig(display, wanted, pointer(config), 1, pointer(count))
    version = _attributes(
        {
            EGL.EGL_CONTEXT_MAJOR_VERSION: 3,
            EGL.EGL_CONTEXT_MINOR_VERSION: 3,
            EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK: EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
        }
    )
    context = EGL.eglCreateContext(display, config, EGL.EGL_NO_CONTEXT, version)
    current = EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
    return context if current else None


def _attributes(values: dict[int, int]) -> Any:
    flat = [*(number for pair in values.items() for number in pair), EGL.EGL_NONE]
    return (EGL.EGLint * len(flat))(*flat)
