# One target in one image: the strongest mode of its posterior.
# Positions are pixels of that image: x right, y down, with pixel centres at whole numbers.

uint8 LOST=0           # searching the whole image; the placement and outline below are not to be used
uint8 TRACKING=1       # seen in this image
uint8 COASTING=2       # unseen and predicted, or seen but in doubt

std_msgs/Header header # the image's
int32 target_id        # from 0; kept through loss and recovery
string label           # the detector's class, or the name given to add_target; may be empty
uint8 status
float64 confidence     # the chance that the outline is on the target

float64 x              # the outline's centroid
float64 y
float64 theta          # radians from the taught outline, clockwise on the screen; continuous, so it may pass pi
float64 scale          # size relative to the taught outline

float64 x_velocity     # pixels a second
float64 y_velocity
float64 theta_velocity # radians a second
float64 scale_velocity # per second

float64[16] covariance # of (x, y, theta, scale), row by row

float64[] outline_x    # point i follows the same place on the object from image to image
float64[] outline_y
bool closed            # true if the last point joins the first

float64[] shape        # the whole state: x, y, theta, log scale, then the shape space's coordinates
ContourMode[] modes    # every hypothesis, strongest first
