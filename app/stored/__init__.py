"""What a user does with a stored run: open it as a `Run`, replay its sets, and list its turns."""
