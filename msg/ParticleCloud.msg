# The particles of every target in one image, as parallel arrays with one entry for each particle.
# Units and conventions are those of ContourState.

std_msgs/Header header # the image's
int32[] target_id
float64[] x
float64[] y
float64[] theta
float64[] scale
float64[] weight       # each target's weights sum to 1
