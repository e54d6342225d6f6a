# Two of each of a template's six kinds of item. A larger number reuses these from the cache.
categories: all
per_template: 2
