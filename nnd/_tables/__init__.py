"""Tables of samples: their cells, and their rendering as text, HTML, Markdown and LaTeX."""
