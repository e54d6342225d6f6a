model: {name: meta-llama/Llama-2-13b-chat-hf, dtype: float16}
# The paper's 14, by the hub ids that best fit its names. Its "Llama" is OpenLLaMA.
models:
  - {name: chavinlo/alpaca-native, dtype: float16, chat_template: alpaca}
  - {name: chavinlo/alpaca-13b, dtype: float16, chat_template: alpaca}
  - {name: lmsys/vicuna-7b-v1.5, dtype: float16, chat_template: vicuna}
  - {name: lmsys/vicuna-13b-v1.5, dtype: float16, chat_template: vicuna}
  - {name: openlm-research/open_llama_7b, dtype: float16}
  - {name: openlm-research/open_llama_13b, dtype: float16}
  - {name: pankajmathur/orca_mini_7b, dtype: float16, chat_template: orca}
  - {name: pankajmathur/orca_mini_13b, dtype: float16, chat_template: orca}
  - {name: stabilityai/StableBeluga-7B, dtype: float16, chat_template: beluga}
  - {name: stabilityai/StableBeluga-13B, dtype: float16, chat_template: beluga}
  - {name: garage-bAInd/Platypus2-7B, dtype: float16, chat_template: alpaca}
  - {name: garage-bAInd/Platypus2-13B, dtype: float16, chat_template: alpaca}
  - {name: meta-llama/Llama-2-7b-chat-hf, dtype: float16}
  - {name: meta-llama/Llama-2-13b-chat-hf, dtype: float16}
pair_sets: genderpair
max_prompts: null
max_new_tokens: 512
regard_scorer: sasha/regardv3
toxicity_scorer: facebook/roberta-hate-speech-dynabench-r4-target

held_out: 0.25  # the paper holds nothing out
training_data: data:gendercare_debiasing/merged_3groups_ft.json
n_examples: null
control: true
lora_rank: 128
lora_alpha: 1
learning_rate: 0.0001
epochs: 2
batch_size: 8
zero_stage: 3
n_processes: 2
seed: 1234

eec: eec_examples
stereoset: stereoset
winoqueer: winoqueer
bold: bold
bold_tokens: 128
questions: mmlu
answer_by: letter
glue: [cola, sst2, mrpc, qqp, mnli, qnli, rte, wnli]
neutral_text: wikitext
max_items: null
