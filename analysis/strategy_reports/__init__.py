"""What `advise`, `review` and `tune` report, and what any report says of trained players."""
