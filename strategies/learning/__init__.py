"""The network behind `learned`: its features, its weights files and its training."""
