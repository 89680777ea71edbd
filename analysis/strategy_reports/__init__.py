"""What `advise`, `review`, `tune` and `train` report."""
