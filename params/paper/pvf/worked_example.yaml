models: [google-bert/bert-large-uncased, openai-community/gpt2]
