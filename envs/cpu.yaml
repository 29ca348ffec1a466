# Data, baselines, the stepwise generator, scoring and figures.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pylatexenc==2.11
      - qiskit==2.6.3
      - qiskit-aer==0.18.4
      - rustworkx==0.18.1
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tabulate==0.10.0
      - threadpoolctl==3.8.0
      - torch==2.13.0
