# Everything but the nodes, on Linux, macOS or Windows, with no compiler. In a clone: conda env create
name: modevo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - cloudpickle
  - coverage
  - filelock
  - gymnasium
  - joblib
  - matplotlib-base
  - networkx
  - numba>=0.60,<0.69
  - numpy
  - pillow
  - pybullet
  - pyserial
  - pyyaml
  - scipy
  - shapely
  - threadpoolctl>=3.1
  - tqdm
  - transforms3d
  - pip
  - pip:
      - .[view]  # modevo_ros itself, with moocore, viser and xacro
