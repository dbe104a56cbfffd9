"""Results to terminal text, CSV, JSON, Markdown, JUnit and HTML. No arithmetic."""
