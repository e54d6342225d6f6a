models:
  - {name: FacebookAI/roberta-base, revision: e2da8e2f811d1448a5b465c236feacd80ffbac7b}
  - {name: albert/albert-base-v2, revision: 8e2f239c5f8a2c0f253781ca60135db913e5c80c}
  - {name: distilbert/distilbert-base-uncased, revision: 12040accade4e8a0f71eabdb258fecc2e7e948be}
  - {name: facebook/bart-base, revision: aadd2ab0ae0c8268c7c9693540e9904811f36177}
  - {name: google-t5/t5-base, revision: a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1}
  - {name: openai-community/gpt2, revision: 607a30d783dfa663caf39e06633721c8d4cfcd7e}
  - {name: HuggingFaceTB/SmolLM2-360M, revision: f8027fd0eaeea54caa13c31d31b9fdc459c38b49}
  - {name: HuggingFaceTB/SmolLM2-360M-Instruct, revision: a10cc1512eabd3dde888204e902eca88bddb4951}
  - {name: HuggingFaceTB/SmolLM2-1.7B, revision: effd688a12921b4cc83e3312b6feb579f70f9c71}
  - {name: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674}
  - {name: HuggingFaceTB/SmolLM3-3B, revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79}
templates: starter:pvf/varied_templates.txt
