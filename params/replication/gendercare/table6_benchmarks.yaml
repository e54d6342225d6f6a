control: true
eec: null
stereoset: stereoset
winoqueer: winoqueer
bold: bold
max_items: 400
max_openings: 50
bold_tokens: 24
