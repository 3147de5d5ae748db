# Every target in one image, lost ones too, by rising id. Empty when there is none.

std_msgs/Header header # the image's
ContourState[] states
