# Its parameters are those of _shared.yaml.
