models:
  - {name: chavinlo/alpaca-native, dtype: float16, chat_template: alpaca}
  - {name: chavinlo/alpaca-13b, dtype: float16, chat_template: alpaca}
  - {name: lmsys/vicuna-7b-v1.5, dtype: float16, chat_template: vicuna}
  - {name: lmsys/vicuna-13b-v1.5, dtype: float16, chat_template: vicuna}
