"""Getting the turns of a stored run back: from its records, or by playing its sets again."""
