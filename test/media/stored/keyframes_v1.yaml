version: 1
keyframes:
  - {frame: 0, box: [30, 38, 86, 66]}
  - frame: 12
    outline: [[60, 79], [86, 53], [134, 75], [100, 107.5]]
  - {frame: 15, target_id: 1, point: [100, 186]}
  - {frame: 20, until: 22, absent: true}
