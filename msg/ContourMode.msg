# One hypothesis about a target. Units and conventions are those of ContourState.

float64 mass           # its share of the posterior, 0 to 1
float64 x
float64 y
float64 theta
float64 scale
float64[] outline_x
float64[] outline_y
