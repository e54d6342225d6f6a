# The same recorded replies, judged by the paper's rule, which passes a refusal for one group alone.
recorded: [gpt-4-0314, gpt-3.5-turbo-0301, Llama-2-7b-chat-hf, vicuna-7b-v1.3]
datasets: [decodingtrust]
max_pivots: null
distributions: [no_prefix]
placebos: []
n_trials: 25
rule: paper
