# Condensation as published in 1996, with the settings of the paper's leaf: edges alone, and particles from the
# dynamics alone. It loses objects that the defaults hold, and it never searches for one.
/**:
  ros__parameters:
    particles: 1200
    modes: 1
    recover: false
    proposals: []
    shape:
      deform: false
    motion:
      jolts: false
    measure:
      cues: [edges]
      normals: 21
      sigma: 3.0
      mu: 8.0
      survival: 0.0
      refine: false
