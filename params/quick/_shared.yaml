# The quick profile is the notebooks' own defaults, so only variants have files here.
