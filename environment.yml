# From the project's root: conda env create -f environment.yml (or micromamba create -f ...).
# Python libraries come from PyPI at the versions in constraints.txt, as with make.
name: biaslib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - spacy-model-en_core_web_sm=3.8  # the parser for template mining, which PyPI lacks
  - pip:
      - -c constraints.txt
      - -e .[lab,mining,dev]
