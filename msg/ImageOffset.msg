# Where the selected target is in the image, and how large. It needs no calibration.

uint8 LOST=0           # the numbers below are all 0, and not to be used
uint8 TRACKING=1       # seen in this image
uint8 COASTING=2       # unseen and predicted, or seen but in doubt

std_msgs/Header header # the image's
int32 target_id
uint8 status

float64 x              # of its centroid from the image's centre, as a share of the width: -0.5 left edge, 0.5 right
float64 y              # as a share of the height: -0.5 top edge, 0.5 bottom
float64 width          # of the upright box round its outline, as a share of the image's width
float64 height         # as a share of the image's height
float64 size           # the square root of width times height; it halves as the distance doubles
