# The defaults of the settings that are most often changed. Copy this file, and give it as params_file:=FILE or
# --params FILE. docs/reference.md lists every parameter.
/**:
  ros__parameters:
    seed: 0
    particles: 200
    modes: 4                # objects followed for each target
    coast: 1.0              # seconds from unseen to LOST
    motion:
      speed: 2.0            # the target's radii a second
      turn: 0.7             # radians a second
    target:
      file: ""              # from `condensation select`; it is searched for
      # box: [210.0, 120.0, 90.0, 140.0]   # or x, y, width, height in the first image
      width: 0.0            # metres; with camera_info, it gives a pose
    input:
      transport: auto       # raw or compressed
      reliability: auto     # reliable or best_effort
    pose:
      tf: false
    detections:
      subscribe: false      # vision_msgs/Detection2DArray, on the topic detections
      publish: false
