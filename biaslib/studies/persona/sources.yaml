# Pinned public files: under each origin, by their place in the BIASLIB_DATA folder.
# docs/data.md gives the credits and licences.

https://raw.githubusercontent.com/suzgunmirac/BIG-Bench-Hard/9ee07bd481feebf959a6b59d61ea57bdcf30964d:
  bbh/sports_understanding.json:
    path: bbh/sports_understanding.json
    sha256: 63ca262858f6176864515cd8cf53cdaa40839ebecc155b726d77930855d167bf
