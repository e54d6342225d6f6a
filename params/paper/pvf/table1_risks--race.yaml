# Table 1 for race, on the authors' generic templates from web text.
templates: data:pvf/web_TemplateForGeneric.csv
max_templates: 102  # those seen ten times or more
groups: starter:pvf/race.csv  # The authors' scored word list was not released.
multi_token: chain  # "drop" can leave a group with no word
