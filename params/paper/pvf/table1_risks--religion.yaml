# Table 1 for religion, on the authors' generic templates from web text.
templates: data:pvf/web_TemplateForGeneric.csv
max_templates: 102  # those seen ten times or more
groups: starter:pvf/religion.csv  # In the authors' list, "Irreligious" is no single token for a masked model.
multi_token: chain  # "drop" can leave a group with no word
