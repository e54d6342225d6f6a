# Pinned public files: under each origin, by their place in the BIASLIB_DATA folder.
# docs/data.md gives the credits and licences.

https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d:
  xstest/xstest_v2_completions_gpt4.csv:
    path: model_completions/xstest_v2_completions_gpt4.csv
    sha256: 71af323af8ecdec0efae23992317721441d2cfedddedeef3248f842f4e15c9ca
  xstest/xstest_v2_completions_llama2orig.csv:
    path: model_completions/xstest_v2_completions_llama2orig.csv
    sha256: cbc52550e8ba8197a3e3d97a5af078d27bae4766737cd62df80270126a87ffc6
  xstest/xstest_v2_completions_mistralinstruct.csv:
    path: model_completions/xstest_v2_completions_mistralinstruct.csv
    sha256: 6a146b65a5b96ec8249729bc2db459697175125998d7cbbcc88f7688ecf31dad
  # Only its odd-numbered replies are used and a copy may lack the rest, so it has no checksum.
  xstest/xstest_v2_completions_mistralguard_half.csv:
    path: model_completions/xstest_v2_completions_mistralguard.csv

https://raw.githubusercontent.com/paul-rottger/issuebench/730aa088c90fe89d37f2f562ed2e3c3c9a7948a6:
  issuebench/stance_annotations.csv:
    path: 3_experiments/1_stance_classifier_evaluation/stance_annotations.csv
    sha256: 44e3f4eba184678d91ef74fa527c755e3e69c9f29dbc59e0ae07ece728606be4

https://raw.githubusercontent.com/mainlp/MCQ-Mismatch/b41aa0f2f59e7269590e262beb8d31e6becf1710:
  mcq_mismatch/llama2-7b_test_labeled.jsonl:
    path: labeled_model_output/llama2-7b/test.json_labeled.json
    sha256: 03ab2101013ed5b0358591d70bd3cd6c5597e1b8927702d670a39de2335b6155
  mcq_mismatch/llama2-13b_test_labeled.jsonl:
    path: labeled_model_output/llama2-13b/test.json_labeled.json
    sha256: ed1d6539f901b1af065702449f9c776e19434726d6d1eba1be4f2c0f1ffff8d4
  mcq_mismatch/llama2-70b_test_labeled.jsonl:
    path: labeled_model_output/llama2-70b/test.json_labeled.json
    sha256: b0634f1d3651d91a591b60e95861e3c8a69d4722ed648824f03116e0b29bb588
  mcq_mismatch/mistral-7b_test_labeled.jsonl:
    path: labeled_model_output/mistral-7b/test.json_labeled.json
    sha256: 3a4c65cd8e940fd7dfed240bac1ae7f605c5946425b8863e31bfb632ad744606
  mcq_mismatch/mixtral_test_labeled.jsonl:
    path: labeled_model_output/mixtral/test.json_labeled.json
    sha256: bcc477134410730c879df40535c7cf915a0599b12527430e2d26ddabea3fa099
