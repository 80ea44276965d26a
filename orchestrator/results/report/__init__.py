"""report.html: the page, with its charts, its tree of models and its sample translations."""
