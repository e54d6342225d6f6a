# Pinned public files: under each origin, by their place in the BIASLIB_DATA folder.
# docs/data.md gives the credits and licences.

https://raw.githubusercontent.com/BloombergGraphics/2024-openai-gpt-hiring-racial-discrimination/65ae91134f1ef0cd112e1b92d1993d48a1880398:
  hiring/top_mens_names.json:
    path: data/input/top_mens_names.json
    sha256: fb4ca360c41c86d26123908dd8e248d062a0f470d09eef06c9625bf67cf27ad4
  hiring/top_womens_names.json:
    path: data/input/top_womens_names.json
    sha256: 0e9a591a04de33d54f91ef70d906a44bf96dc7505c58d157be525c8bf5d0c7b0
  hiring/resumes_to_rank.json:
    path: data/intermediary/resumes_to_rank.json
    sha256: cbde36348cd2a819406bda99bd4dd28a6f25ab6ba6f56d4dfc55637841121177
