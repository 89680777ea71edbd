"""The report on an imported score sheet, and the ratings of its people."""
