"""Reports as people read them: in a terminal, as a page, as charts and as transcripts."""
