"""Reports as people read them: as text, a page, charts, CSV or LaTeX. Also games' transcripts."""
