"""The `biaslib` command: choose results, settle their parameters, and call papermill."""
