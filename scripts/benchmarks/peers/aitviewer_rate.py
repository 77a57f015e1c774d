"""Print the frames a second at which aitviewer draws and reads back two skeletons.

Run by the rendering benchmark, with a Python that has aitviewer. It needs an X display.
"""

import sys
import time

import numpy as np
from aitviewer.headless import HeadlessRenderer
from aitviewer.renderables.skeletons import Skeletons

motion = np.load(sys.argv[1])
poses = motion["poses"]
bones = np.array([(parent, joint) for joint, parent in enumerate(motion["parents"]) if parent >= 0])
viewer = HeadlessRenderer(size=(int(sys.argv[2]), int(sys.argv[3])))
viewer.scene.add(*(Skeletons(poses[:, which], bones, radius=0.025) for which in range(2)))
viewer.get_frame()
viewer.run_animations = False
start = time.perf_counter()
for frame in range(len(poses)):
    viewer.scene.current_frame_id = frame
    viewer.on_render(0, 0, export=True)
    viewer.get_current_frame_as_image()
print(len(poses) / (time.perf_counter() - start))
